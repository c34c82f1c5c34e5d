import { FLAGS } from "./registers.js";

/** Memory by linear address. Undefined where there is none. */
export interface CodeView {
  peek(address: number): number | undefined;
}

export interface Opcode {
  /**
   * `jump` has a fixed target, `jump-table` reads it from memory that a register picks, and
   * `jump-indirect` is any other. `load-stack` gives SS or SP a value from outside the routine's frame.
   */
  readonly kind:
    | "call"
    | "interrupt"
    | "return"
    | "iret"
    | "jump"
    | "jump-table"
    | "jump-indirect"
    | "load-stack"
    | "repeat"
    | "other";
  /** The address behind a call, an interrupt or a repeated string instruction. */
  readonly end: number;
}

export const INT = 0xcd;
const [INT3, INTO] = [0xcc, 0xce];
/** Microsoft's and Borland's overlay managers are both called by this interrupt, with three bytes of data behind it. */
export const OVERLAY_INTERRUPT = 0x3f;
export const OVERLAY_DATA_LENGTH = 3;

const PREFIXES = Uint8Array.from({ length: 0x100 }, (_, byte) =>
  Number([0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3].includes(byte)),
);
const MAX_PREFIXES = 14;
const OPERAND_SIZE = 0x66;
const ADDRESS_SIZE = 0x67;
const REGISTER_MODE = 0xc0;
/** SP and [BP+n]. With n below 0, a routine takes back a value that it has kept in its own frame. */
const SP_AND_LOCAL = 0x66;
const [SS, SP, BP] = [2, 4, 5];

// Most instructions need no `end`, and so share an answer.
const ORDINARY: Opcode = { kind: "other", end: -1 };
const RETURN: Opcode = { kind: "return", end: -1 };
const JUMP: Opcode = { kind: "jump", end: -1 };
/** Bytes behind an opcode that bring out each of its other kinds: a call, and loads of SP and of SS. */
const TELLING_OPERANDS = [0x10, 0xe4, 0xb2];
const IS_ORDINARY = Uint8Array.from({ length: 0x100 }, (_, first) =>
  Number(
    !isPrefix(first) &&
      TELLING_OPERANDS.every((operand) => decode({ peek: () => operand }, 0, first, 16) === ORDINARY),
  ),
);

export function isPrefix(byte: number): boolean {
  return PREFIXES[byte] === 1;
}

/** Tells apart the few instructions that stepping must know, fast enough to ask about every one. */
export function classify(code: CodeView, address: number, bits: 16 | 32 = 16): Opcode {
  const first = code.peek(address) ?? 0;
  return IS_ORDINARY[first] ? ORDINARY : decode(code, address, first, bits);
}

function decode(code: CodeView, address: number, first: number, bits: 16 | 32): Opcode {
  let end = address + 1;
  let repeated = false;
  let wideOperand = bits === 32;
  let wideAddress = wideOperand;
  let opcode = first;
  while (isPrefix(opcode) && end - address <= MAX_PREFIXES) {
    repeated ||= opcode >= 0xf2;
    if (opcode === OPERAND_SIZE) wideOperand = bits === 16;
    if (opcode === ADDRESS_SIZE) wideAddress = bits === 16;
    opcode = code.peek(end++) ?? 0;
  }
  switch (opcode) {
    case 0xe8: // CALL near
      return { kind: "call", end: end + (wideOperand ? 4 : 2) };
    case 0x9a: // CALL far
      return { kind: "call", end: end + (wideOperand ? 6 : 4) };
    case 0xff:
      return classifyIndirect(code, end, wideAddress);
    case INT:
      return {
        kind: "interrupt",
        end: end + 1 + (code.peek(end) === OVERLAY_INTERRUPT ? OVERLAY_DATA_LENGTH : 0),
      };
    case INT3:
    case INTO:
    case 0xf1: // ICEBP
      return { kind: "interrupt", end };
    case 0xc2: // RET n
    case 0xc3: // RET
    case 0xca: // RETF n
    case 0xcb: // RETF
      return RETURN;
    case 0xcf:
      return { kind: "iret", end };
    case 0xe9: // JMP near
    case 0xea: // JMP far
    case 0xeb: // JMP short
      return JUMP;
    default:
      if (repeated && isString(opcode)) return { kind: "repeat", end };
      return loadsStack(code, opcode, end) ? { kind: "load-stack", end } : ORDINARY;
  }
}

/** The interrupt that the instruction at `address` asks for, if it does with these flags. */
export function interruptAt(code: CodeView, address: number, flags: number): number | undefined {
  let at = address;
  while (isPrefix(code.peek(at) ?? 0) && at - address < MAX_PREFIXES) at++;
  const opcode = code.peek(at);
  if (opcode === INT) return code.peek(at + 1);
  if (opcode === INTO) return flags & FLAGS.of ? 4 : undefined;
  return opcode === INT3 ? 3 : undefined;
}

function classifyIndirect(code: CodeView, at: number, wide: boolean): Opcode {
  const modRm = code.peek(at) ?? 0;
  const [mode, operation, base] = [modRm >> 6, (modRm >> 3) & 7, modRm & 7];
  if (operation < 2 || operation > 5) return { kind: "other", end: at };
  const hasSib = wide && mode < 3 && base === SP;
  const absolute = mode === 0 && (hasSib ? (code.peek(at + 1) ?? 0) & 7 : base) === (wide ? 5 : 6);
  const displacement = absolute || mode === 2 ? (wide ? 4 : 2) : Number(mode === 1);
  const end = at + 1 + Number(hasSib) + displacement;
  if (operation < 4) return { kind: "call", end };
  return { kind: mode === 3 || (absolute && !hasSib) ? "jump-indirect" : "jump-table", end };
}

function loadsStack(code: CodeView, opcode: number, at: number): boolean {
  switch (opcode) {
    case 0x17: // POP SS
    case 0x5c: // POP SP
    case 0x94: // XCHG SP, AX
    case 0xbc: // MOV SP, n
      return true;
    case 0x0f: // LSS
      return code.peek(at) === 0xb2;
    case 0x87: // XCHG
    case 0x89: // MOV r/m, r
    case 0x8b: // MOV r, r/m
    case 0x8e: // MOV segment, r/m
      break;
    default:
      return false;
  }
  const modRm = code.peek(at) ?? 0;
  const register = (modRm >> 3) & 7;
  if (opcode === 0x8e) return register === SS;
  if (modRm === SP_AND_LOCAL && (code.peek(at + 1) ?? 0) >= 0x80) return false;
  const other = modRm >= REGISTER_MODE ? modRm & 7 : undefined;
  return (
    (opcode !== 0x89 && register === SP && other !== BP) ||
    (opcode !== 0x8b && other === SP && register !== BP)
  );
}

function isString(opcode: number): boolean {
  const isTest = opcode === 0xa8 || opcode === 0xa9;
  return (opcode >= 0x6c && opcode <= 0x6f) || (opcode >= 0xa4 && opcode <= 0xaf && !isTest);
}
