import { RetroError } from "./errors.js";

import { isSlip } from "./slip.js";

const MAX_SUGGESTIONS = 5;

/** Names for addresses. Of several names for one address, the first one added is shown. */
export class SymbolTable {
  readonly #addresses = new Map<string, number>();
  readonly #names = new Map<number, string>();
  #ascending: number[] = [];

  get size(): number {
    return this.#addresses.size;
  }

  /** A name that is already there moves to its new address. */
  add(symbols: Iterable<[string, number]>): void {
    for (const [name, address] of symbols) this.#addresses.set(name, address);
    this.#names.clear();
    for (const [name, address] of this.#addresses) {
      if (!this.#names.has(address)) this.#names.set(address, name);
    }
    this.#ascending = [...this.#names.keys()].sort((a, b) => a - b);
  }

  clear(): void {
    this.#addresses.clear();
    this.add([]);
  }

  /** Whether a symbol is spelled exactly so. */
  has(name: string): boolean {
    return this.#addresses.has(name);
  }

  /** The exact spelling wins. Other letter case works unless it fits symbols at different addresses. */
  spellingOf(name: string): string | undefined {
    if (this.has(name)) return name;
    const wanted = name.toLowerCase();
    const matches = [...this.#addresses].filter(([known]) => known.toLowerCase() === wanted);
    if (new Set(matches.map(([, address]) => address)).size <= 1) return matches[0]?.[0];
    throw new RetroError(
      "ambiguous-symbol",
      "caller",
      `"${name}" could be ${matches.map(([known]) => known).join(" or ")}. Use the exact letter case.`,
    );
  }

  addressOf(name: string): number | undefined {
    return this.#addresses.get(this.spellingOf(name) ?? name);
  }

  nameAt(address: number): string | undefined {
    return this.#names.get(address);
  }

  /** The symbol at `address`, or the nearest one less than `reach` bytes below. */
  nearest(address: number, reach: number): { name: string; offset: number } | undefined {
    let [low, high] = [0, this.#ascending.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#ascending[middle] ?? 0) <= address) low = middle + 1;
      else high = middle;
    }
    const below = this.#ascending[low - 1] ?? -Infinity;
    const name = this.#names.get(below);
    return name !== undefined && address - below < reach ? { name, offset: address - below } : undefined;
  }

  /** A few names that contain `name` or differ from it by one short slip, closest in length first. */
  similarTo(name: string): string[] {
    const wanted = name.toLowerCase();
    // A C compiler's underscore is no second slip.
    const isLike = (known: string): boolean =>
      known.includes(wanted) || isSlip(known, wanted) || isSlip(known.replace(/^_|_$/, ""), wanted);
    const lengthGap = (known: string): number => Math.abs(known.length - name.length);
    return [...this.#addresses.keys()]
      .filter((known) => isLike(known.toLowerCase()))
      .sort((a, b) => lengthGap(a) - lengthGap(b))
      .slice(0, MAX_SUGGESTIONS);
  }
}
