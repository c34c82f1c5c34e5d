import { RetroError } from "@retro/core";
import { BETWEEN_INSTRUCTIONS } from "../history/timeline.js";
import type { Machine } from "../machine/machine.js";
import { base64, type Commands, countOf } from "./qmp-commands.js";

const STATE_PART_BYTES = 8 * 1024 * 1024;
const MAX_STATE_BYTES = 1024 * 1024 * 1024;

export function recordingCommands({ coverage, traces }: Machine): Commands {
  return {
    "x-read-trace"(args) {
      const { values, ...page } = traces.read(
        args.integer("trace"),
        countOf(args, "offset", 0),
        countOf(args, "limit"),
      );
      return { ...page, data: base64(values) };
    },
    "x-discard-trace": (args) => traces.discard(args.integer("trace")),
    "x-start-coverage": (args) => coverage.start(args.has("sample") && args.flag("sample")),
    "x-stop-coverage": () => coverage.stop(),
    "x-read-coverage"() {
      const { executed, ...profile } = coverage.read();
      return { executed: base64(executed), ...profile };
    },
  };
}

/** A state can be larger than a message, so it travels in parts, from offset 0 on. */
export function stateCommands({ states, timeline }: Machine): Commands {
  let outgoing: Buffer = Buffer.alloc(0);
  let incoming: Buffer[] = [];
  return {
    "x-save-state"(args) {
      const offset = countOf(args, "offset", 0);
      if (offset === 0) outgoing = states.save();
      const part = {
        size: outgoing.length,
        data: base64(outgoing.subarray(offset, offset + STATE_PART_BYTES)),
      };
      if (offset + STATE_PART_BYTES >= outgoing.length) outgoing = Buffer.alloc(0);
      return part;
    },
    "x-query-moment": () => ({ moment: timeline.moment / BETWEEN_INSTRUCTIONS }),
    "x-query-state-files": () => ({ differing: states.differingFiles().map((path) => ({ path })) }),
    "x-stage-state"(args) {
      const size = countOf(args, "size");
      if (size > MAX_STATE_BYTES) throw new RetroError("too-large", "caller", "A state has at most 1 GB.");
      if (countOf(args, "offset", 0) === 0) incoming = [];
      incoming.push(args.base64("data"));
      if (incoming.reduce((sum, part) => sum + part.length, 0) >= size)
        states.stage(Buffer.concat(incoming.splice(0)));
    },
  };
}
