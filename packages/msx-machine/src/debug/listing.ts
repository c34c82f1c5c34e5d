import { hex } from "@retro/core";
import type { Registers } from "@retro/z80";
import { disassemble, type Instruction } from "@retro/z80";
import type { Machine } from "../guest/machine.js";
import { bdosFunction, biosEntry } from "./services.js";
import type { Mapping, SymbolTable } from "./symbols.js";

export interface ListedInstruction {
  address: string;
  label?: string | undefined;
  bytes: string;
  text: string;
  /** The BIOS routine or DOS function that it calls. */
  service?: string | undefined;
}

export interface ListingContext extends Mapping {
  symbols: SymbolTable;
  /** As they are at the first instruction. */
  registers?: Registers | undefined;
}

const LONGEST_INSTRUCTION = 4;
const BDOS_ENTRIES = { dos: 0x0005, diskBasic: 0xf37d };
const ADDRESS_SPACE = 0x10000;

function serviceOf(
  { target, address }: Instruction,
  { biosVisible, registers }: ListingContext,
): string | undefined {
  if (target === undefined) return undefined;
  if (target === BDOS_ENTRIES.diskBasic || (target === BDOS_ENTRIES.dos && !biosVisible)) {
    const name = registers?.get("pc") === address ? bdosFunction(registers.get("c")) : undefined;
    return name ? `BDOS ${name}` : "BDOS";
  }
  return biosVisible ? biosEntry(target) : undefined;
}

export function listCode(
  code: Uint8Array,
  origin: number,
  count: number,
  context: ListingContext,
): ListedInstruction[] {
  return disassemble(code, origin, count, context.symbols).map((instruction) => ({
    address: hex(instruction.address, 4),
    label: context.symbols.labelAt(instruction.address, context),
    bytes: Buffer.from(instruction.bytes).toString("hex"),
    text: instruction.text,
    service: serviceOf(instruction, context),
  }));
}

/** `next_address` is where a further listing would start. */
export async function listMemory(
  machine: Machine,
  address: number,
  count: number,
  context: ListingContext,
): Promise<{ instructions: ListedInstruction[]; next_address: string }> {
  const length = count * LONGEST_INSTRUCTION;
  const beforeWrap = Math.min(length, ADDRESS_SPACE - address);
  const parts = [await machine.read("ram", address, beforeWrap)];
  if (beforeWrap < length) parts.push(await machine.read("ram", 0, length - beforeWrap));
  const instructions = listCode(Buffer.concat(parts), address, count, context);
  const listed = instructions.reduce((sum, { bytes }) => sum + bytes.length / 2, 0);
  return { instructions, next_address: hex((address + listed) % ADDRESS_SPACE, 4) };
}
