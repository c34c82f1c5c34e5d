export { ATTRIBUTE, type FileFacts } from "./attributes.js";
export { CYCLES, MACHINES } from "./dosbox.js";
export {
  attributesOf,
  type DriveEntry,
  diskFull,
  MAX_DRIVE_BYTES,
  MAX_DRIVE_ENTRIES,
  scanDrive,
  stampOf,
} from "./drive.js";
export { type Executable, inspectExecutable } from "./executable.js";
export { assignShortNames, parseDosPath, upperCaseName } from "./names.js";
export { MAX_OUTPUT_BYTES, OutputLog } from "./output.js";
export { type HostProgram, openProgram, withDrive } from "./program.js";
export { commandTail, decodeDosText, encodeDosText } from "./text.js";
