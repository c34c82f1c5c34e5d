import { hex, RetroError } from "@retro/core";

/** Where a register or flag is in a register file: 28 bytes, pairs with the high byte first. */
export interface RegisterPlace {
  index: number;
  bytes: 1 | 2;
  /** For a flag. */
  bit?: number;
}

export const REGISTER_FILE_BYTES = 28;
const FLAGS = { sf: 7, zf: 6, hf: 4, pf: 2, nf: 1, cf: 0 };
const PAIRS = ["af", "bc", "de", "hl", "af2", "bc2", "de2", "hl2", "ix", "iy", "pc", "sp"];

export const REGISTERS: ReadonlyMap<string, RegisterPlace> = new Map<string, RegisterPlace>([
  ...PAIRS.map((name, pair) => [name, { index: 2 * pair, bytes: 2 }] as const),
  ...[..."afbcdehl"].map((name, index) => [name, { index, bytes: 1 }] as const),
  ...["ixh", "ixl", "iyh", "iyl"].map((name, half) => [name, { index: 16 + half, bytes: 1 }] as const),
  ...["i", "r", "im"].map((name, offset) => [name, { index: 24 + offset, bytes: 1 }] as const),
  ...["iff1", "iff2"].map((name, bit) => [name, { index: 27, bytes: 1, bit }] as const),
  ...Object.entries(FLAGS).map(([name, bit]) => [name, { index: 1, bytes: 1, bit }] as const),
]);

const SHOWN = ["pc", "sp", ...PAIRS.slice(0, 10), ..."afbcdehl", "i", "r", "im", "iff1", "iff2"];

/** Lets `hl'` stand for `hl2`, in a name or in an expression. */
export function withoutPrimes(text: string): string {
  return text.replace(/\b(af|bc|de|hl)'/gi, (_, pair: string) => `${pair}2`);
}

export function placeOf(name: string): RegisterPlace {
  const place = REGISTERS.get(withoutPrimes(name.trim().toLowerCase()));
  if (place) return place;
  const known = [...REGISTERS.keys()].join(" ");
  throw new RetroError("bad-register", "caller", `"${name.slice(0, 40)}" is not one of ${known}.`);
}

export function largestValue(place: RegisterPlace): number {
  if (place === REGISTERS.get("im")) return 2;
  return place.bit === undefined ? 256 ** place.bytes - 1 : 1;
}

export class Registers {
  constructor(readonly file: Buffer) {}

  get(name: string): number {
    const { index, bytes, bit } = placeOf(name);
    const value = this.file.readUIntBE(index, bytes);
    return bit === undefined ? value : (value >> bit) & 1;
  }

  with(values: Readonly<Record<string, number>>): Registers {
    const file = Buffer.from(this.file);
    for (const [name, value] of Object.entries(values)) {
      const { index, bytes, bit } = placeOf(name);
      const whole = bit === undefined ? value : (file.readUInt8(index) & ~(1 << bit)) | (value << bit);
      file.writeUIntBE(whole, index, bytes);
    }
    return new Registers(file);
  }

  describe(): { registers: Record<string, string>; flags_set: string } {
    const digits = (name: string): number => largestValue(placeOf(name)).toString(16).length;
    return {
      registers: Object.fromEntries(SHOWN.map((name) => [name, hex(this.get(name), digits(name))])),
      flags_set: Object.keys(FLAGS)
        .filter((flag) => this.get(flag))
        .join(" "),
    };
  }
}
