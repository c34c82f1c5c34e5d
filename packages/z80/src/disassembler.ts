import { decode, type Operation } from "./opcodes.js";
import { Operands } from "./operands.js";
import type { Names } from "./symbols.js";

export interface Instruction extends Operation {
  address: number;
  bytes: Uint8Array;
}

/**
 * Up to `count` instructions from `bytes`, which start at `origin`. An instruction that is cut off by the
 * end of `bytes` is left out; four bytes for each instruction are always enough.
 */
export function disassemble(
  bytes: Uint8Array,
  origin: number,
  count: number,
  symbols?: Names,
): Instruction[] {
  const instructions: Instruction[] = [];
  let offset = 0;
  while (instructions.length < count) {
    const address = (origin + offset) & 0xffff;
    const read = new Operands(bytes.subarray(offset), address, symbols);
    const operation = decode(read);
    if (read.starved) break;
    const end = offset + read.length;
    instructions.push({ address, bytes: Uint8Array.from(bytes.subarray(offset, end)), ...operation });
    offset = end;
  }
  return instructions;
}
