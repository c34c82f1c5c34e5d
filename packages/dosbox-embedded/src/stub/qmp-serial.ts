import { EMBEDDED, type Served } from "@retro/qmp";
import type { Machine } from "../machine/machine.js";
import { MODEM } from "../serial/registers.js";

function linesSetTo(on: boolean, lines: Record<string, boolean | undefined>): number {
  return Object.entries(MODEM).reduce((bits, [name, bit]) => (lines[name] === on ? bits | bit : bits), 0);
}

export function serialCommands({ serial, timeline }: Machine): Served[] {
  return [
    EMBEDDED.serialSend.serve(({ port, data }) => {
      serial.uart(port).cable.requireRoom(data.length);
      timeline.apply({ type: "serial", port, data });
    }),
    EMBEDDED.serialRead.serve(({ port, limit }) => {
      const { data, end } = serial.uart(port).cable.peek(limit);
      if (data.length > 0) timeline.apply({ type: "serial-taken", port, end });
      return { data };
    }),
    EMBEDDED.serialLines.serve(({ port, ...lines }) =>
      timeline.apply({
        type: "serial-lines",
        port,
        raise: linesSetTo(true, lines),
        drop: linesSetTo(false, lines),
      }),
    ),
    EMBEDDED.querySerial.serve(({ port }) => {
      const { cable, line } = serial.uart(port);
      return { unsent: cable.unsent, unread: cable.unread, dropped: cable.dropped, ...line };
    }),
  ];
}
