import type { Instruction } from "../../disassembly.js";

/** What reading a routine's code tells of its stack. Depths are bytes below its return address, or NaN if unknown. */
export interface StackState {
  depth: number;
  /** The depth at which SP was copied to a register, by that register's 16-bit name. */
  copies: Readonly<Record<string, number>>;
}

export const ENTRY: StackState = { depth: 0, copies: {} };
export const UNKNOWN: StackState = { depth: Number.NaN, copies: { bp: Number.NaN } };

function numberOf(text = "0"): number {
  return /^-?\d[\dA-F]*h?$/.test(text) ? Number.parseInt(text, 16) : Number.NaN;
}

/** SP `moves` by an amount that is worked out at run time. If it `reloads`, it may point anywhere. */
export function afterInstruction(
  before: StackState,
  { text, stackChange }: Instruction,
  bits: 16 | 32,
): { state: StackState; effect?: "moves" | "reloads" } {
  const { depth, copies } = before;
  const at = (to: number): StackState => ({ depth: to, copies });
  const [, mnemonic, first = "", second = ""] =
    /^(\w+)(?: (?:e(?=..\b))?([^,]+)(?:, (?:e(?=..$))?(.+))?)?/.exec(text) ?? [];

  if (mnemonic === "leave") return { state: at((copies.bp ?? Number.NaN) - bits / 8) };
  if (mnemonic === "enter")
    return { state: { depth: depth - stackChange, copies: { ...copies, bp: depth + bits / 8 } } };
  if (mnemonic === "mov" && second === "sp")
    return { state: { depth, copies: { ...copies, [first]: depth } } };
  if (mnemonic === "mov" && first === "bp") {
    const { bp: _, ...others } = copies;
    return { state: { depth, copies: others } };
  }
  const exchanges = mnemonic === "xchg" && second === "sp";
  if ((first !== "sp" && !exchanges) || mnemonic === "cmp" || mnemonic === "push")
    return { state: at(depth - stackChange) };

  const amount = (numberOf(second) << (32 - bits)) >> (32 - bits);
  if ((mnemonic === "add" || mnemonic === "sub") && !Number.isNaN(numberOf(second)))
    return { state: at(mnemonic === "add" ? depth - amount : depth + amount) };
  if (mnemonic === "inc" || mnemonic === "dec")
    return { state: at(mnemonic === "inc" ? depth - 1 : depth + 1) };
  if (mnemonic === "mov" && second === "bp" && copies.bp !== undefined) return { state: at(copies.bp) };
  const isOwnCopy = mnemonic === "mov" && (second in copies || second.startsWith("[bp-"));
  const reloads = !isOwnCopy && ["mov", "lss", "xchg", "pop"].includes(mnemonic ?? "");
  return { state: at(Number.NaN), effect: reloads ? "reloads" : "moves" };
}

/** As in `add word [bp+2], 4`. */
export function touchesReturnAddress({ depth, copies }: StackState, { text }: Instruction): boolean {
  const [, register, displacement] = /\[(?:ss:)?e?(bp|bx|si|di|sp)(?:\+(\w+))?\]/.exec(text) ?? [];
  return register !== undefined && (register === "sp" ? depth : copies[register]) === numberOf(displacement);
}
