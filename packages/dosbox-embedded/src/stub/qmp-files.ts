import type { Change } from "../machine/drive/changes.js";
import type { Machine } from "../machine/machine.js";
import { base64, type Commands, countOf } from "./qmp-commands.js";

export function fileCommands({ drive, timeline }: Machine): Commands {
  const described = (version: Change["whole"]) =>
    version && {
      ...version,
      data: undefined,
      size: version.data.length,
      modified: Math.round(version.modified),
    };
  return {
    "x-list-files": () => ({ files: drive.list() }),
    "x-read-file"(args) {
      const offset = args.integer("offset", 0);
      const file = drive.read(args.text("path"));
      return {
        size: file.length,
        data: base64(file.subarray(offset, offset + args.integer("length", file.length))),
      };
    },
    "x-write-file"(args) {
      const [path, data] = [args.text("path"), args.base64("data")];
      drive.requireRoom(path, data.length);
      timeline.apply({
        type: "file",
        path,
        data,
        modified: args.has("modified") ? args.integer("modified") : undefined,
      });
    },
    "x-take-changes": (args) => ({
      changes: drive.changes
        .take(countOf(args, "open-limit", Number.MAX_SAFE_INTEGER))
        .map((change) => ({ ...change, whole: described(change.whole), open: described(change.open) })),
    }),
    "x-read-changes": (args) => ({
      data: base64(drive.changes.read(countOf(args, "offset"), countOf(args, "length"))),
    }),
    "x-drop-changes": () => drive.changes.drop(),
  };
}
