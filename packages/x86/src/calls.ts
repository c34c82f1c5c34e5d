// A call that is under way, and how to tell that it is over.

import { MAX_INLINE_DATA, type Place } from "./call-sites.js";
import type { StackTop } from "./frames.js";

export type Landing = Pick<Place, "pc" | "offset" | "ss" | "sp">;

/** `sp` is the caller's, from before the call, and `word` is the offset of `next`. */
export interface Call extends StackTop {
  /** No instruction asks for an `event`: it is a hardware interrupt or an exception. */
  kind: "call" | "interrupt" | "overlay" | "event";
  site: number;
  next: number;
  entry: number | undefined;
  /** The stack has been back at the caller's level. */
  popped: boolean;
  /** Calls inside it have been missed, so its address alone proves nothing. */
  unseen: boolean;
  /** For an event: `#reloaded` of the code that it broke into. */
  reloaded: boolean;
}

export const SHORT_JUMP = 128;
/** Inline data of a routine that also moves the stack, such as the size of a frame. */
const MAX_OPERAND = 2;

/** As `findLastIndex`, which Node 20 runs several times slower. */
export function innermostWhere(calls: readonly Call[], holds: (call: Call) => boolean): number {
  for (let index = calls.length - 1; index >= 0; index--) {
    const call = calls[index];
    if (call && holds(call)) return index;
  }
  return -1;
}

export function callFrom({ pc, offset, ss, sp }: Landing, kind: Call["kind"], next: number): Call {
  const word = offset + next - pc;
  return {
    kind,
    ss,
    sp,
    word,
    site: pc,
    next,
    entry: undefined,
    popped: false,
    unseen: false,
    reloaded: false,
  };
}

export function isAtLevel(call: Call, { ss, sp }: Landing): boolean {
  // INT 25h and 26h come back with the flags still on the stack.
  return ss === call.ss && sp + (call.kind === "interrupt" ? 2 : 0) >= call.sp;
}

/** Whether a return or computed jump that has led to `at` is the end of this call. */
export function endsAt(call: Call, at: Landing): boolean {
  const { kind, site, next, entry = 0 } = call;
  // Other code may lie at an overlay's addresses meanwhile, and the overlay may come back elsewhere.
  const trustsAddress = !call.unseen && kind !== "overlay";
  if (at.pc === next && trustsAddress) return true;
  if (!isAtLevel(call, at))
    return trustsAddress && call.popped && at.pc > next && at.pc <= next + MAX_OPERAND;
  if (at.offset === call.word) return true;
  const dataEnd =
    kind === "overlay" ? next : Math.min(next + MAX_INLINE_DATA, entry >= next ? entry : Infinity);
  // From `site` on, because a handler may rewrite its INT and have it run again.
  return at.sp <= call.sp && at.pc >= site && at.pc < dataEnd;
}

/** Whether a jump was a short one within the routine that was called. */
export function staysIn({ entry = 0, site }: Call, from: number, to: number): boolean {
  return to >= entry && to <= from + SHORT_JUMP && !(from < site && site <= to);
}
