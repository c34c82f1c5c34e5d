import { QmpFields, QmpSession } from "@retro/qmp";
import type { InputEvent } from "../machine/input.js";
import type { Machine } from "../machine/machine.js";
import { base64, type Commands } from "./qmp-commands.js";
import { displayCommands } from "./qmp-display.js";
import { fileCommands } from "./qmp-files.js";
import { chordEvents, listedEvents } from "./qmp-input.js";
import { recordingCommands, stateCommands } from "./qmp-recordings.js";
import { serialCommands } from "./qmp-serial.js";

/** Data travels inside the messages, so no command reads or writes a host file. */
export function qmpSession(machine: Machine, send: (bytes: Buffer) => void): QmpSession {
  const { control, input, program, timeline } = machine;
  const pointer = { x: 0.5, y: 0.5 };
  const enqueue = (events: InputEvent[]): void => {
    input.requireRoom(events.length);
    timeline.apply({ type: "input", events });
  };
  const commands: Commands = {
    ...displayCommands(machine),
    ...fileCommands(machine),
    ...recordingCommands(machine),
    ...stateCommands(machine),
    ...serialCommands(machine),
    "query-status": () => ({ running: !control.stop, status: control.stop ? "debug" : "running" }),
    "send-key": (args) => enqueue(chordEvents(args)),
    "input-send-event": (args) => enqueue(listedEvents(args, pointer)),
    "x-query-input": () => input.backlog,
    "x-query-program": () => ({
      name: program.dosName,
      psp: program.psp,
      exit: program.exit,
      crash: machine.crash,
    }),
    "x-read-output"(args) {
      const output = program[args.choice("stream", ["stdout", "stderr"])];
      return {
        total: output.total,
        data: base64(output.bytes.subarray(0, args.integer("length", output.total))),
      };
    },
    quit: () => process.exit(0),
  };
  return new QmpSession({
    send,
    package: "dosbox-embedded",
    commands: Object.fromEntries(
      Object.entries(commands).map(([name, run]) => [
        name,
        (args: unknown) => run(new QmpFields(args, "caller")),
      ]),
    ),
  });
}
