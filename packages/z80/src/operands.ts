import { hex } from "@retro/core";
import type { Names } from "./symbols.js";

export const REGISTERS = ["b", "c", "d", "e", "h", "l", "(hl)", "a"];
export const MEMORY = 6;
const LOWEST_NAMED_IMMEDIATE = 0x100;
const LOWEST_NAMED_EQUATE = 0x8000;

export function hexText(value: number, digits: number): string {
  return `0x${hex(value, digits).toLowerCase()}`;
}

/** Reads one instruction's bytes in order and names its operands, as an index prefix changes them. */
export class Operands {
  length = 0;
  /** Set once a byte was wanted beyond the last. */
  starved = false;
  /** What stands for HL: itself, or the register that a prefix chose. */
  index = "hl";
  /** Whether `index` appeared in an operand. If not, a prefix had no effect. */
  indexUsed = false;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly address: number,
    private readonly symbols: Names | undefined,
  ) {}

  next(): number {
    if (this.length >= this.bytes.length) this.starved = true;
    return this.bytes[this.length++] ?? 0;
  }

  nextWord(): number {
    return this.next() | (this.next() << 8);
  }

  nextRelative(): number {
    return (this.#nextSigned() + this.address + this.length) & 0xffff;
  }

  byte(): string {
    return hexText(this.next(), 2);
  }

  word(value = this.nextWord()): string {
    return this.symbols?.nameAt(value) ?? hexText(value, 4);
  }

  /** A small operand is far more often a count than an address, and an equate below RAM is seldom an address. */
  immediate(): string {
    const value = this.nextWord();
    const name = this.word(value);
    const lowest = this.symbols?.factsOf(name).constant ? LOWEST_NAMED_EQUATE : LOWEST_NAMED_IMMEDIATE;
    return value < lowest ? hexText(value, 4) : name;
  }

  hl(): string {
    this.indexUsed = true;
    return this.index;
  }

  pair(field: number, last = "sp"): string {
    return field === 2 ? this.hl() : (["bc", "de"][field] ?? last);
  }

  /** Beside `(ix+d)`, H and L stay themselves; otherwise a prefix makes them halves of the index register. */
  register(field: number, besideMemory = false): string {
    const name = REGISTERS[field] ?? "";
    if (this.index === "hl") return name;
    if (field === MEMORY) {
      const offset = this.#nextSigned();
      return `(${this.hl()}${offset < 0 ? "-" : "+"}${hexText(Math.abs(offset), 2)})`;
    }
    return (name === "h" || name === "l") && !besideMemory ? `${this.hl()}${name}` : name;
  }

  /** The bytes read so far, as data. */
  data(): string {
    return `db ${Array.from(this.bytes.subarray(0, this.length), (byte) => hexText(byte, 2)).join(",")}`;
  }

  #nextSigned(): number {
    return (this.next() << 24) >> 24;
  }
}
