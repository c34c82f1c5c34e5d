export { isOverlayCall, type Place } from "./call-sites.js";
export {
  type CpuView,
  compileCondition,
  parseCondition,
  replaceSymbols,
  usesAccessed,
} from "./conditions.js";
export { type Arrival, Follower } from "./follower.js";
export { FrameTracker, type ReturnKind, type StackTop } from "./frames.js";
export {
  type CodeView,
  classify,
  INT,
  interruptAt,
  type Opcode,
  OVERLAY_DATA_LENGTH,
  OVERLAY_INTERRUPT,
} from "./opcodes.js";
export {
  decodeRegisters,
  encodeRegisters,
  FIELDS,
  type Field,
  FLAGS,
  isSegment,
  mapRegisters,
  mapSegments,
  REGISTER_BLOCK_SIZE,
  REGISTERS,
  type Register,
  type Registers,
  readField,
  SEGMENTS,
  type Segment,
  writeField,
} from "./registers.js";
