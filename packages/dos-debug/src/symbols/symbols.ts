import { hex, type RetroError } from "@retro/core";
import { type Compiled, onlyInWatchpoints, Symbols, unreadSymbol } from "@retro/debugger";
import { parseCondition, replaceSymbols, usesAccessed } from "@retro/x86";
import { type Address, formatAddress, formatImageOffset } from "../address.js";
import type { LoadedProgram } from "../backends/backend.js";
import type { Place } from "../model.js";
import { formatFileOffset, locate } from "../places.js";
import { type Layout, relocate } from "./relocate.js";
import type { SymbolFile } from "./symbol-file.js";

/** How far past a symbol an address still goes by its name. Maps leave out static functions. */
const REACH = 0x2000;

export interface LoadedSymbols {
  format: string;
  loaded: number;
  total: number;
  note: string;
}

/** The names of one loaded program, by linear address. */
export class DosSymbols {
  readonly #table = new Symbols<Address>();

  constructor(private readonly program: LoadedProgram | undefined) {}

  /** A file that is refused changes nothing. */
  load({ format, symbols, skipped }: SymbolFile, layout: Layout, replace = false): LoadedSymbols {
    const placed = new Map<string, Address>();
    const unplaced = new Set<string>();
    const copies = new Map<string, number[]>();
    for (const symbol of symbols) {
      const place = relocate(symbol, layout);
      const earlier = copies.get(symbol.name) ?? [];
      if (!place) unplaced.add(symbol.name);
      if (!place || earlier.includes(place.linear)) continue;
      // Overloads and static functions share names.
      placed.set(earlier.length > 0 ? `${symbol.name}@${earlier.length + 1}` : symbol.name, place);
      earlier.push(place.linear);
      copies.set(symbol.name, earlier);
    }
    if (replace) this.#table.clear();
    this.#table.add(
      [...placed].map(([name, address]) => ({
        name,
        address,
        location: locate(address.linear, this.program),
      })),
    );
    const [first] = placed;
    const left = skipped + unplaced.size;
    const notes = [
      first && `${first[0]} is at ${formatAddress(first[1])}.`,
      left > 0 && `Left out: ${left} with no known place, such as in an overlay or an object without a base.`,
    ];
    return { format, loaded: placed.size, total: this.#table.size, note: notes.filter(Boolean).join(" ") };
  }

  find(name: string): Address | undefined {
    return this.#table.find(name)?.address;
  }

  unknown(name: string, forms: string): RetroError {
    return this.#table.unknown(name, forms);
  }

  nameAt(linear: number): string | undefined {
    return this.#table.nameAt(locate(linear, this.program));
  }

  /** `plot` or `plot+0x1A`, which is valid both as an address and in an expression. */
  describe(linear: number): string | undefined {
    const near = this.#table.nearest(locate(linear, this.program), REACH);
    return near?.offset ? `${near.name}+0x${hex(near.offset, 1)}` : near?.name;
  }

  placeOf(address: Address): Place {
    const { linear } = address;
    return {
      address: formatAddress(address),
      image: formatImageOffset(linear, this.program),
      symbol: this.describe(linear),
      file_offset: formatFileOffset(linear, this.program),
    };
  }

  /** Checks an expression, and puts numbers in place of its symbols. */
  compile(expression: string, isWatch: boolean): Compiled {
    const used = new Map<number, string>();
    const code = replaceSymbols(
      expression,
      (name) => {
        const place = this.find(name);
        if (!place) return undefined;
        const offset = place.far?.offset ?? place.linear;
        used.set(offset, name);
        return { linear: place.linear, offset };
      },
      isWatch,
    );
    if (!isWatch && usesAccessed(code)) throw onlyInWatchpoints();
    return { code, unread: unreadSymbol(parseCondition(code), used) };
  }
}
