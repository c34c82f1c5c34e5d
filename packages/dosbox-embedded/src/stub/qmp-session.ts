import { QmpFields, QmpSession } from "@retro/qmp";
import type { Machine } from "../machine/machine.js";
import { base64, type Commands } from "./qmp-commands.js";
import { displayCommands } from "./qmp-display.js";
import { fileCommands } from "./qmp-files.js";
import { inputCommands } from "./qmp-input.js";
import { recordingCommands, stateCommands } from "./qmp-recordings.js";
import { serialCommands } from "./qmp-serial.js";

/** Data travels inside the messages, so no command reads or writes a host file. */
export function qmpSession(machine: Machine, send: (bytes: Buffer) => void): QmpSession {
  const { control, program } = machine;
  const commands: Commands = {
    ...displayCommands(machine),
    ...inputCommands(machine),
    ...fileCommands(machine),
    ...recordingCommands(machine),
    ...stateCommands(machine),
    ...serialCommands(machine),
    "query-status": () => ({ running: !control.stop, status: control.stop ? "debug" : "running" }),
    "x-query-program": () => ({
      name: program.dosName,
      psp: program.psp,
      exit: program.exit,
      crash: program.crash,
    }),
    "x-read-output"(args) {
      const output = program.output[args.choice("stream", ["stdout", "stderr"])];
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
