/** What a file says of a symbol besides its value. */
export interface SymbolFacts {
  /** In the assembler's own numbering. */
  bank?: number;
  /** The size of the assembler's banks, which need not be the mapper's. Most files do not say. */
  bankBytes?: number;
  /** The size that the tool uses, unless a program has set up its own. */
  usualBankBytes?: number;
  /** It is an equate, and no label. */
  constant?: true;
  /** The value counts from the start of the bank, and the file does not say where the CPU sees that. */
  inBank?: true;
}

export type ProgramSymbol = [name: string, value: number, facts?: SymbolFacts];

/** What a disassembly needs of a program's symbols. */
export interface Names {
  nameAt(address: number): string | undefined;
  factsOf(name: string): SymbolFacts;
}
