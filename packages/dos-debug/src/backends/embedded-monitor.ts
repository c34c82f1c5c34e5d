// The parts of the embedded back end that are commands to its QMP monitor.

import type { Log, TracePage } from "@retro/debugger";
import type { CoverageRecorder, InputQueue, SerialPorts } from "./backend.js";
import type { Connection } from "./connection.js";

const STATE_CHUNK = 8 * 1024 * 1024;
const MAX_TRACE_VALUES = 16_000_000;
/** Saving or checking a state compresses the whole of drive C. */
const STATE_TIMEOUT_MS = 120_000;

/** A copy, because a typed array must be aligned and a pooled Buffer need not be. */
const aligned = (bytes: Buffer): ArrayBuffer => new Uint8Array(bytes).buffer;

export function inputOver(connection: Connection): InputQueue {
  return {
    async send(events) {
      const listed = events.map(({ event, pauseMs, live, raw, locks, motion }) => ({
        ...event,
        "x-pause": pauseMs,
        "x-live": live,
        "x-raw": raw,
        "x-locks": locks,
        "x-motion": motion && { x: motion.by[0], y: motion.by[1], "from-corner": motion.fromCorner },
      }));
      await connection.monitor("input-send-event", { events: listed });
    },
    async backlog() {
      const backlog = await connection.monitor("x-query-input");
      return { events: backlog.integer("events"), presses: backlog.integer("presses") };
    },
    async mouse() {
      const mouse = await connection.monitor("x-query-mouse");
      return {
        follows: mouse.choice("follows", ["position", "motion", "either", "nothing"]),
        inPlace: mouse.flag("in-place"),
        dragging: mouse.flag("dragging"),
      };
    },
  };
}

export function tracesOver(connection: Connection): Log {
  return {
    maxValues: MAX_TRACE_VALUES,
    async read(trace, offset, limit) {
      const rows: TracePage["rows"] = [];
      for (;;) {
        const page = await connection.monitor("x-read-trace", {
          trace,
          offset: offset + rows.length,
          limit: limit - rows.length,
        });
        const [total, columns] = [page.integer("total"), page.integer("columns")];
        const values = Array.from(new Float64Array(aligned(page.base64("data"))), (value) =>
          Number.isNaN(value) ? null : value,
        );
        for (let at = 0; at < values.length; at += columns) rows.push(values.slice(at, at + columns));
        if (rows.length >= Math.min(limit, total - offset))
          return { total, dropped: page.integer("dropped"), rows };
      }
    },
    async discard(trace) {
      await connection.monitor("x-discard-trace", { trace });
    },
  };
}

export function coverageOver(connection: Connection): CoverageRecorder {
  let sampled = false;
  return {
    async start(sample) {
      await connection.monitor("x-start-coverage", { sample });
      sampled = sample;
    },
    async stop() {
      await connection.monitor("x-stop-coverage");
    },
    async read() {
      const recording = await connection.monitor("x-read-coverage");
      return {
        executed: [...new Uint32Array(aligned(recording.base64("executed")))],
        calls: recording.list("calls").map((call) => ({
          address: call.integer("address"),
          segment: call.integer("segment"),
          count: call.integer("count"),
          time: call.integer("time"),
        })),
        time: recording.integer("time"),
        sampled,
      };
    },
  };
}

export function serialOver(connection: Connection): SerialPorts {
  return {
    ports: [1, 2],
    async send(port, data) {
      await connection.monitor("x-serial-send", { port, data: data.toString("base64") });
    },
    read: async (port, limit) => (await connection.monitor("x-serial-read", { port, limit })).base64("data"),
    async status(port) {
      const status = await connection.monitor("x-query-serial", { port });
      return {
        unsent: status.integer("unsent"),
        unread: status.integer("unread"),
        dropped: status.integer("dropped"),
        line: {
          baud: status.integer("baud"),
          format: status.text("format"),
          dtr: status.flag("dtr"),
          rts: status.flag("rts"),
        },
      };
    },
    async setLines(port, lines) {
      await connection.monitor("x-serial-lines", { port, ...lines });
    },
  };
}

export async function saveState(connection: Connection): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (let offset = 0, size = 1; offset < size; ) {
    const part = await connection.monitor("x-save-state", { offset }, { timeoutMs: STATE_TIMEOUT_MS });
    const data = part.base64("data");
    parts.push(data);
    offset += data.length;
    size = part.integer("size");
  }
  return Buffer.concat(parts);
}

/** The emulator checks the state and holds it ready, or refuses it. */
export async function stageState(connection: Connection, state: Buffer): Promise<void> {
  // An empty state is sent too, to be refused.
  for (let offset = 0; offset === 0 || offset < state.length; offset += STATE_CHUNK) {
    const data = state.toString("base64", offset, offset + STATE_CHUNK);
    await connection.monitor(
      "x-stage-state",
      { offset, size: state.length, data },
      { timeoutMs: STATE_TIMEOUT_MS },
    );
  }
}
