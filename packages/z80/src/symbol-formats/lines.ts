import { RetroError } from "@retro/core";
import type { ProgramSymbol, SymbolFacts } from "../symbols.js";

export interface Line {
  number: number;
  /** Trimmed, and without its comment. */
  text: string;
  comment: string;
}

/** A line that was not understood. */
export interface Problem {
  line: Line;
  problem: string;
}

export interface Reading {
  format: string;
  results: (ProgramSymbol | Problem)[];
}

const NAME = /^[\p{L}_.@?][\p{L}\d_.@?!#$%>:]*$/u;
const LARGEST_VALUE = 0xffffffff;
const LAST_BANK = 0xfff;

export function checked(
  line: Line,
  name: string | undefined,
  value: number | undefined,
  example: string,
  facts?: SymbolFacts,
): ProgramSymbol | Problem {
  if (name === undefined || !NAME.test(name) || value === undefined || value > LARGEST_VALUE) {
    return { line, problem: `expected something like "${example}"` };
  }
  return facts ? [name, value, facts] : [name, value];
}

/** The linkers of SDCC and z88dk keep the bank of banked code above bit 15. Higher values are negative numbers. */
export function withLinkerBank(
  result: ProgramSymbol | Problem,
  facts?: SymbolFacts,
): ProgramSymbol | Problem {
  if (!Array.isArray(result) || result[1] <= 0xffff) return result;
  const [name, value] = result;
  const bank = value >>> 16;
  return bank > LAST_BANK ? [name, value, { constant: true }] : [name, value & 0xffff, { bank, ...facts }];
}

/** The lines behind the first that is `heading`, up to one that is `end`. */
export function section(lines: Line[], heading: RegExp, end?: RegExp): Line[] | undefined {
  const start = lines.findIndex(({ text }) => heading.test(text));
  if (start < 0) return undefined;
  const rest = lines.slice(start + 1);
  const length = rest.findIndex(({ text }) => end?.test(text));
  return length < 0 ? rest : rest.slice(0, length);
}

export function describeProblem({ line, problem }: Problem): string {
  const shown = JSON.stringify(line.text.replace(/\s+/g, " ").slice(0, 80));
  return `Line ${line.number} of the symbol file, ${shown}: ${problem}.`;
}

/** For a problem that makes every value in the file doubtful. */
export function refuseFile(problem: Problem): never {
  throw new RetroError("bad-symbol-file", "caller", describeProblem(problem));
}
