import { type CodePlace, MAX_CALL_LENGTH, numberAt, type Place, targetOfCall } from "./call-sites.js";
import { type CodeView, classify } from "./opcodes.js";

export const SEARCHED_STACK = 0x2000;
const INDIRECT = 0xff;

export interface KnownEntries {
  entries: Iterable<number>;
  /** The program's first instruction. */
  program: number;
}

/**
 * Where the routine at `at` begins, going by the return addresses on the stack: at the nearest target of a
 * direct call below it. If a later call has led elsewhere, a known entry may be nearer. After an indirect
 * call and without one, the answer is `at` itself.
 */
export function entryOfRoutine(code: CodeView, at: Place, known: KnownEntries): number {
  const [{ bits }, width, base] = [at, at.bits / 8, at.pc - at.offset];
  const end = at.stack + Math.min(SEARCHED_STACK, 2 ** (at.sp > 0xffff ? 32 : 16) - at.sp);
  let nearest = base - 1;
  const isNearer = (entry: number): boolean => entry > nearest && entry <= at.pc;
  const later = { direct: false, indirect: false };
  for (let slot = at.stack; slot + width <= end; slot += 2) {
    const offset = numberAt(code, slot, width);
    const near = { pc: base + offset, offset, bits };
    const far = { pc: numberAt(code, slot + width, 2) * 16 + offset, offset, bits };
    const target = targetOfCall(code, near, 1 + width) ?? targetOfCall(code, far, 3 + width);
    if (target !== undefined && isNearer(target)) nearest = target;
    if (nearest >= base) continue;
    later.direct ||= target !== undefined;
    later.indirect ||= isBehindIndirectCall(code, near) || isBehindIndirectCall(code, far);
  }
  const called = nearest;
  if (later.direct || later.indirect)
    for (const entry of known.entries) if (isNearer(entry) && entry !== known.program) nearest = entry;
  if (later.indirect && nearest === called) return at.pc;
  if (nearest >= base) return nearest;
  return known.program >= base && known.program < base + 0x1_0000 ? known.program : at.pc;
}

function isBehindIndirectCall(code: CodeView, { pc, offset, bits }: CodePlace): boolean {
  for (let length = 2; length <= Math.min(MAX_CALL_LENGTH, offset); length++) {
    if (code.peek(pc - length) !== INDIRECT) continue;
    const { kind, end } = classify(code, pc - length, bits);
    if (kind === "call" && end === pc) return true;
  }
  return false;
}
