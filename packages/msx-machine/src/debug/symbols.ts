import { hex, SymbolTable as Names, RetroError } from "@retro/core";
import type { ProgramSymbol, SymbolFacts } from "@retro/z80";
import { biosAddress, biosEntry } from "./services.js";

/** What is mapped at the moment. */
export interface Mapping {
  /** Whether page 0 holds the main BIOS, so that its entries' names apply. */
  biosVisible: boolean;
  /** The 16 KB pages that hold one of the machine's own ROMs, and so none of the user's code. */
  systemPages?: readonly number[] | undefined;
}

const DESCRIBE_REACH = 256;
/** Most files do not mark equates, but programs have no routines in page zero or in the system's work area. */
const PROGRAM_SPACE = { first: 0x100, end: 0xf380 };

export class SymbolTable extends Names {
  readonly #symbols = new Map<string, ProgramSymbol>();
  readonly #labels = new Names();

  override get size(): number {
    return this.#symbols.size;
  }

  override add(symbols: Iterable<ProgramSymbol>): void {
    for (const symbol of symbols) this.#symbols.set(symbol[0], symbol);
    const pairs = (wanted: (facts: SymbolFacts) => boolean): [string, number][] =>
      [...this.#symbols.values()].flatMap(([name, value, facts = {}]) =>
        wanted(facts) ? [[name, value]] : [],
      );
    super.add(pairs(() => true));
    this.#labels.clear();
    this.#labels.add(pairs(({ constant, inBank }) => !constant && !inBank));
  }

  override clear(): void {
    this.#symbols.clear();
    super.clear();
  }

  /** `name` is spelled exactly. */
  factsOf(name: string): SymbolFacts {
    return this.#symbols.get(name)?.[2] ?? {};
  }

  /** The BIOS's entries come last. */
  override addressOf(name: string): number | undefined {
    const address = super.addressOf(name);
    const { inBank, bank } = this.factsOf(this.spellingOf(name) ?? name);
    if (address === undefined || !inBank) return address ?? biosAddress(name);
    const problem = `${name} is ${hex(address, 4)}h bytes into bank ${bank}, and its file does not say at which address.`;
    throw new RetroError(
      "unknown-symbol",
      "caller",
      `${problem} Load the file that sjasmplus writes with --sym.`,
    );
  }

  /** A label comes before an equate. */
  override nameAt(address: number): string | undefined {
    const name = this.#labels.nameAt(address) ?? super.nameAt(address);
    return name === undefined || this.factsOf(name).inBank ? undefined : name;
  }

  /** The name of the code at `address`. */
  labelAt(address: number, { biosVisible, systemPages }: Mapping): string | undefined {
    const entry = biosVisible ? biosEntry(address) : undefined;
    return entry ?? (systemPages?.includes(address >> 14) ? undefined : this.#labels.nameAt(address));
  }

  /** `loop`, or `loop+3` (decimal) for the nearest label less than 256 bytes below. */
  describe(address: number, mapping: Mapping): string | undefined {
    const exact = this.labelAt(address, mapping);
    if (exact !== undefined || mapping.systemPages?.includes(address >> 14)) return exact;
    const near = this.#labels.nearest(address, DESCRIBE_REACH);
    const isRoutine = near && address - near.offset >= PROGRAM_SPACE.first && address < PROGRAM_SPACE.end;
    return isRoutine ? `${near.name}+${near.offset}` : undefined;
  }
}
