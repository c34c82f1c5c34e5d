// What the code round an address tells of how the CPU came there.

import { type CodeView, classify, INT, OVERLAY_INTERRUPT } from "./opcodes.js";

/** Where the CPU stands. */
export interface Place {
  /** Linear. */
  pc: number;
  /** The same within CS. */
  offset: number;
  bits: 16 | 32;
  ss: number;
  sp: number;
  /** The linear address of SS:SP. */
  stack: number;
}

export type CodePlace = Pick<Place, "pc" | "offset" | "bits">;

/** The most data behind a call that is recognised as such. */
export const MAX_INLINE_DATA = 256;
/** Routines that handle their own return address are small. */
const MAX_HELPER_LENGTH = 256;
export const MAX_CALL_LENGTH = 7;
const [CALL_NEAR, CALL_FAR] = [0xe8, 0x9a];
const [MOV_CONSTANT, PUSH_CONSTANT, MOV_SP_VARIABLE] = [0xb8, 0x68, 0x268b];
const DOS_INTERRUPT = 0x21;

export function numberAt(code: CodeView, address: number, size: number): number {
  let value = 0;
  for (let index = size - 1; index >= 0; index--) value = value * 256 + (code.peek(address + index) ?? 0);
  return value;
}

function isInterrupt(code: CodeView, address: number, number: number): boolean {
  return code.peek(address) === INT && code.peek(address + 1) === number;
}

/** Of a direct call that begins `back` bytes before `at`. A far one is read as in real mode. */
export function targetOfCall(code: CodeView, at: CodePlace, back: number): number | undefined {
  const [site, width] = [at.pc - back, at.bits / 8];
  const opcode = back <= at.offset && code.peek(site);
  if (opcode === CALL_FAR) return numberAt(code, site + 1, width) + numberAt(code, site + 1 + width, 2) * 16;
  if (opcode !== CALL_NEAR) return undefined;
  const offset = at.offset - back + 1 + width + numberAt(code, site + 1, width);
  return at.pc - at.offset + (offset % 2 ** at.bits);
}

/** The low half of the address on top of the stack. */
export function topWord(code: CodeView, { stack }: Place): number {
  return numberAt(code, stack, 2);
}

export function isBehindCall(code: CodeView, { pc, offset, bits }: CodePlace): boolean {
  for (let length = 2; length <= Math.min(MAX_CALL_LENGTH, offset); length++) {
    const { kind, end } = classify(code, pc - length, bits);
    if (end === pc && (kind === "call" || kind === "interrupt")) return true;
  }
  return false;
}

export function isBehindDosCall(code: CodeView, { pc }: CodePlace): boolean {
  return isInterrupt(code, pc - 2, DOS_INTERRUPT);
}

/** The routine that holds the address `inside`, if a call to it and some data come just before `at`. */
export function calleeBeforeData(code: CodeView, at: CodePlace, inside: number): number | undefined {
  for (let back = 3; back <= MAX_INLINE_DATA; back++) {
    const entry = targetOfCall(code, at, back);
    if (entry === undefined || entry > inside || inside - entry > MAX_HELPER_LENGTH) continue;
    if (at.pc < entry || at.pc - back > inside) return entry;
  }
  return undefined;
}

/** One short instruction, such as CLD, may come first. */
export function beginsWithPop(code: CodeView, entry: number): boolean {
  return [code.peek(entry) ?? 0, code.peek(entry + 1) ?? 0].some(
    (opcode) => (opcode & 0xf8) === 0x58 || opcode === 0x8f,
  );
}

/** If `at` is a routine's first instruction: the direct call whose return address is on top of the stack. */
export function callOfEntry(
  code: CodeView,
  at: Place,
): { site: number; next: number; offset: number; sp: number } | undefined {
  const width = at.bits / 8;
  const offset = numberAt(code, at.stack, width);
  const near = { base: at.pc - at.offset, length: 1 + width, pushed: width };
  const far = { base: numberAt(code, at.stack + width, 2) * 16, length: 3 + width, pushed: 2 * width };
  for (const { base, length, pushed } of [far, near]) {
    const next = base + offset;
    const isSuchCall = offset >= length && classify(code, next - length, at.bits).end === next;
    if (isSuchCall && targetOfCall(code, { pc: next, offset, bits: at.bits }, length) === at.pc)
      return { site: next - length, next, offset, sp: at.sp + pushed };
  }
  return undefined;
}

/** Microsoft's manager calls it from the program's code. Borland's does from a segment of stubs, which also begins with it. */
export function isOverlayCall(code: CodeView, { pc, offset }: CodePlace): boolean {
  return isInterrupt(code, pc, OVERLAY_INTERRUPT) && !isInterrupt(code, pc - offset, OVERLAY_INTERRUPT);
}

/** Borland's manager sends returns into an overlay that it has thrown out to the start of that overlay's stubs. */
export function isOverlayReturnTrap(code: CodeView, { pc, offset }: CodePlace): boolean {
  return offset === 0 && isInterrupt(code, pc, OVERLAY_INTERRUPT);
}

/** Microsoft's manager has an overlay's routine return to an address of its own, which its handler loads and pushes. */
export function isOverlayManagerReturn(code: CodeView, base: number, offset: number): boolean {
  const vector = OVERLAY_INTERRUPT * 4;
  if (numberAt(code, vector + 2, 2) * 16 !== base) return false;
  const handler = base + numberAt(code, vector, 2);
  for (let at = handler; at < handler + MAX_HELPER_LENGTH; at++) {
    const opcode = code.peek(at) ?? 0;
    const isConstant = (opcode & ~7) === MOV_CONSTANT || opcode === PUSH_CONSTANT;
    if (isConstant && numberAt(code, at + 1, 2) === offset) return true;
  }
  return false;
}

/** Whether the instruction before seems to be MOV SP,[variable]. */
export function isBehindStackLoad(code: CodeView, { pc }: CodePlace): boolean {
  return numberAt(code, pc - 4, 2) === MOV_SP_VARIABLE;
}
