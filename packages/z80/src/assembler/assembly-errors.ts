import type { RetroError } from "@retro/core";
import { parseListing, statementOf } from "./listing.js";
import { assemblyFailed, type Run, SOURCE_FILE } from "./z80asm.js";

const MAX_REPORTED = 10;
const MAX_QUOTED = 120;

/** Advice for habits from other assemblers: what z80asm said, what the statement looks like, what to do. */
const HINTS: readonly [message: RegExp, statement: RegExp, advice: string][] = [
  [/truncated/, /^(?!.*\(\s*i[xy])/i, "If only the low part is meant, mask it, as in (value & 0xFF)"],
  [/^/, /^[^"']*#[0-9a-f]/i, "z80asm has no # prefix: write hex as 0x1F, 1Fh or $1F"],
  [/^/, /^sll\b/i, "z80asm calls this instruction sli"],
  [
    /^/,
    /^mulu[bw]\b|\bi[xy][hl]\b/i,
    "z80asm cannot be relied on for this instruction: write its bytes with db",
  ],
  [/^/, /^\.(?:org|d[bws]|equ|include|incbin)\b/i, "Directives have no leading dot"],
  [/^/, /^[\w.]+\s+(?:equ|macro|d[bws]|def[bwsm])\b/i, "Labels need a colon, as in name: equ 5"],
  [/command or comment expected/, /^/, "If this starts with a label, labels need a colon"],
];

export function atLine(lines: readonly string[], line: number, problem: string): string {
  return `Line ${line}: ${problem}\n    ${lines[line - 1]?.trim().slice(0, MAX_QUOTED)}`;
}

/** Turns z80asm's errors and warnings into one error. Its only warnings are for values that it cut short. */
export function explainFailure(run: Run, lines: readonly string[]): RetroError {
  const listed = parseListing(run.listing);
  const reports = new Map<number | string, string>();
  for (const [, file = "", number, text = ""] of run.messages.matchAll(
    /^(.+?):(\d+): (?:error|warning): (.*)/gm,
  )) {
    if (reports.size === MAX_REPORTED) break;
    // z80asm quotes the rest of the line, comment and all.
    const message = text
      .replace(/\s*;.*?(\)?)\s*$/, "$1")
      .trim()
      .slice(0, 2 * MAX_QUOTED);
    // For these two, z80asm names the last line of the source, or none.
    const sought = /^unable to (?:resolve reference:|open file) (.*)/.exec(message)?.[1];
    const line =
      sought === undefined
        ? sourceLine(file, Number(number), lines)
        : listed.find(({ statement }) => mentions(statement, sought))?.line;
    // A mistake's first message names its cause, and the rest follow from it.
    const place = line ?? `${file}:${number}`;
    if (reports.has(place)) continue;
    const statement = statementOf(lines[(line ?? 0) - 1] ?? "");
    const advice = HINTS.find(([said, written]) => said.test(message) && written.test(statement))?.[2];
    const problem = advice ? `${message}. ${advice}.` : message;
    reports.set(place, line ? atLine(lines, line, problem) : `${file}, line ${number}: ${problem}`);
  }
  if (reports.size > 0) return assemblyFailed([...reports.values()].join("\n"));
  if (/reached EOF at IF level/.test(run.messages)) return assemblyFailed("An if has no endif.");
  const detail = run.failure?.includes("SIGFPE")
    ? "Look for a division by zero."
    : run.messages.slice(0, 500);
  return assemblyFailed(`z80asm ${run.failure ?? "complained"}. ${detail}`.trim());
}

/** Inside a macro, z80asm gives the macro's name as the file and counts from its definition. */
function sourceLine(file: string, number: number, lines: readonly string[]): number | undefined {
  if (file === SOURCE_FILE) return number;
  const definition = lines.findIndex(
    (line) => line.trimStart().startsWith(`${file}:`) && /^macro\b/i.test(statementOf(line)),
  );
  return definition < 0 ? undefined : definition + 1 + number;
}

/** Whether the operands hold `text` as more than a part of a longer name. */
function mentions(statement: string, text: string): boolean {
  const operands = statement.replace(/^\w+/, "");
  const literal = text.replace(/[^\w\s]/g, "\\$&");
  return new RegExp(`(?:^|[^\\w.])${literal}(?![\\w.])`).test(operands);
}
