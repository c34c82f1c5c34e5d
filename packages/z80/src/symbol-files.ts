import { joinNotes, RetroError, textLines } from "@retro/core";
import {
  describeProblem,
  type Line,
  type Problem,
  type Reading,
  refuseFile,
} from "./symbol-formats/lines.js";
import {
  addressFirst,
  asMsx,
  cspectMap,
  equates,
  hiTech,
  nameFirst,
  sjasmplusLabels,
} from "./symbol-formats/lists.js";
import {
  hiTechMap,
  sjasmplusListing,
  sjasmplusSld,
  vasmListing,
  wlaLink,
  z88dkMap,
} from "./symbol-formats/reports.js";
import { linkerMap, moduleSymbols, noIce } from "./symbol-formats/sdcc.js";
import type { ProgramSymbol } from "./symbols.js";

export interface SymbolFile {
  /** The tool that writes such files, or `equ`, `list` or `address-list`. */
  format: string;
  symbols: ProgramSymbol[];
  note?: string | undefined;
}

const REPORTS = [
  sjasmplusSld,
  linkerMap,
  moduleSymbols,
  z88dkMap,
  wlaLink,
  vasmListing,
  sjasmplusListing,
  hiTechMap,
];
/** The one that understands most lines reads the file, and of equals the first. */
const LISTS = [equates, noIce, asMsx, sjasmplusLabels, cspectMap, hiTech, nameFirst, addressFirst];
/** sjasmplus numbers each use of a macro, and lists its labels as `3>loop`. */
const MACRO_LABEL = /(?:^|\s)[\d.]+>/;
const LONGEST_LINE = 1000;
const SHOWN_PROBLEMS = 3;
/** Any text has a few lines that read as a name and a hex number. */
const MOST_PROBLEMS_PER_SYMBOL = 5;
const ONLY_OFFSETS =
  "This list gives each label's page and offset, but no address. For both, load the file of --sld, or the file of --sym as well.";

const symbolsOf = ({ results }: Reading): ProgramSymbol[] =>
  results.filter((result) => Array.isArray(result));
const problemsOf = ({ results }: Reading): Problem[] =>
  results.flatMap((result) => (Array.isArray(result) ? [] : [result]));

/** Reads a symbol file of any supported kind, telling the kind from its content. */
export function parseSymbols(text: string): SymbolFile {
  const reading = read(text);
  const [symbols, problems] = [symbolsOf(reading), problemsOf(reading)];
  if (problems[0] && problems.length > MOST_PROBLEMS_PER_SYMBOL * symbols.length) refuseFile(problems[0]);
  if (symbols.length === 0)
    throw new RetroError("bad-symbol-file", "caller", "The symbol file has no symbols in it.");
  const count = problems.length === 1 ? "1 line was" : `${problems.length} lines were`;
  const note = joinNotes(
    problems.length > 0 ? `${count} not understood, and left out.` : undefined,
    ...problems.slice(0, SHOWN_PROBLEMS).map(describeProblem),
    symbols.some(([, , facts]) => facts?.inBank) ? ONLY_OFFSETS : undefined,
  );
  return { format: reading.format, symbols, note };
}

function read(text: string): Reading {
  const lines = textLines(text)
    .map((whole, index): Line => {
      const [code = "", comment = ""] = whole.slice(0, LONGEST_LINE).split(/;|\/\//, 2);
      return { number: index + 1, text: code.trim(), comment: comment.trim() };
    })
    .filter((line) => line.text !== "" && !line.text.startsWith("#") && !MACRO_LABEL.test(line.text));
  for (const report of REPORTS) {
    const reading = report(lines, text);
    if (reading) return reading;
  }
  const understood = (reading: Reading): number => symbolsOf(reading).length;
  // Where none understands a line, the complaint comes from the form that the file looks most like.
  const fallback = lines.some((line) => /\bequ\b|=/i.test(line.text)) ? equates : nameFirst;
  const best = LISTS.map((list) => list(lines)).reduce((a, b) => (understood(b) > understood(a) ? b : a));
  return understood(best) > 0 ? best : fallback(lines);
}
