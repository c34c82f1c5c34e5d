import { posix } from "node:path";
import { decodeDosText } from "@retro/dos-files";
import type { Dosbox } from "../emulator/dosbox.js";
import type { FileUse } from "../history/file-use.js";
import { DRIVE_ROOT } from "./drive.js";

const FIELD_LENGTHS = [8, 3];
const ALWAYS_LISTED = [".", ".."];

/**
 * DOSBox caches whole folders in its heap, where every state would hold the names of the user's files. It can
 * open a file without that cache. So it is shown only what matches the search that the guest is making.
 */
export function listOnlyWhatIsSought(dosbox: Dosbox, use: FileUse, isInForce: () => boolean): void {
  const { files, heap } = dosbox;
  const textAt = (address: number): string =>
    decodeDosText(heap.bytes.subarray(address, heap.bytes.indexOf(0, address)));
  let pattern = "";
  /** One pattern for each level of the search under way. */
  let sought: string[] = [];

  dosbox.intercept("DOS_DTA::SetupSearch", (setUp) => (dta, drive, attributes, text) => {
    pattern = textAt(text);
    setUp(dta, drive, attributes, text);
  });
  dosbox.intercept("localDrive::FindFirst", (find) => (drive, folder, dta, viaFcb) => {
    if (!isInForce()) return find(drive, folder, dta, viaFcb);
    sought = [...textAt(folder).split("\\").filter(Boolean), pattern];
    try {
      dosbox.function("rescanFilesystem")();
      return find(drive, folder, dta, viaFcb);
    } finally {
      sought = [];
    }
  });

  const { readdir } = files;
  files.readdir = (path) => {
    const levels = posix.relative(DRIVE_ROOT, path).split("/").filter(Boolean);
    if (!use.inSystemCall || !isInForce() || levels[0] === "..") return readdir(path);
    const wanted = sought[levels.length];
    const names = readdir(path).filter(
      (name) => !ALWAYS_LISTED.includes(name) && wanted !== undefined && matches(name, wanted),
    );
    for (const name of names) use.see(posix.join(path, name));
    return [...ALWAYS_LISTED, ...names];
  };
}

/** Errs towards a match, since DOSBox compares again. */
function matches(name: string, pattern: string): boolean {
  const fieldsOf = (text: string): string[] => text.toUpperCase().split(".");
  const [ours, wanted] = [fieldsOf(name), fieldsOf(pattern)];
  if (wanted.length > FIELD_LENGTHS.length) return true;
  return FIELD_LENGTHS.every((length, field) => {
    const [stem = ""] = (wanted[field] ?? "").padEnd(length).slice(0, length).split("*");
    const text = (ours[field] ?? "").padEnd(length);
    return [...stem].every((letter, at) => letter === "?" || letter > "~" || letter === text[at]);
  });
}
