import { RetroError, textLines } from "@retro/core";

export interface ProgramLine {
  number: number;
  /** The whole line as it is typed, number included. */
  text: string;
}

const MAX_LINE_NUMBER = 65529;
const MAX_LINE_LENGTH = 254;

/** The lines of a BASIC listing, in the order given. Tabs become spaces, as the screen editor makes them. */
export function programLines(text: string): ProgramLine[] {
  const positions = new Map<number, number>();
  const lines = textLines(text).flatMap((raw, index) => {
    const line = raw.replaceAll("\t", " ").trim();
    if (line === "") return [];
    const refuse = (problem: string): RetroError =>
      new RetroError(
        "bad-basic",
        "caller",
        `Line ${index + 1} of the text, ${JSON.stringify(line.slice(0, 40))}, ${problem}.`,
      );
    const digits = /^\d+/.exec(line)?.[0];
    if (digits === undefined) throw refuse("has no line number. Start every line with one");
    const number = Number(digits);
    if (number > MAX_LINE_NUMBER) throw refuse(`has a line number above ${MAX_LINE_NUMBER}`);
    const earlier = positions.get(number);
    if (earlier) throw refuse(`has the same number as line ${earlier} of the text, and would replace it`);
    if (line.length > MAX_LINE_LENGTH) {
      throw refuse(`has ${line.length} characters, and BASIC takes ${MAX_LINE_LENGTH}. Split it`);
    }
    positions.set(number, index + 1);
    return [{ number, text: line }];
  });
  if (lines.length === 0) throw new RetroError("bad-basic", "caller", "The program has no lines.");
  return lines;
}

/** MSX BASIC's messages, then Disk BASIC's. */
const ERRORS = `NEXT without FOR, Syntax error, RETURN without GOSUB, Out of DATA, Illegal function call,
  Overflow, Out of memory, Undefined line number, Subscript out of range, Redimensioned array,
  Division by zero, Illegal direct, Type mismatch, Out of string space, String too long,
  String formula too complex, Can't CONTINUE, Undefined user function, Device I/O error, Verify error,
  No RESUME, RESUME without error, Unprintable error, Missing operand, Line buffer overflow, FIELD overflow,
  Internal error, Bad file number, File not found, File already open, Input past end, Bad file name,
  Direct statement in file, Sequential I/O only, File not OPEN,
  Bad FAT, Bad file mode, Bad drive name, Bad sector number, File still open, File already exists, Disk full,
  Too many files, Disk write protected, Disk I/O error, Disk offline, Rename across disk,
  File write protected, Directory already exists, Directory not found, RAM disk already exists`.split(/,\s+/);

/** A message and its line number fit in this many rows of a screen 15 or more columns wide. */
const MAX_MESSAGE_ROWS = 3;

/** The last error message that BASIC printed on these screen rows. */
export function findBasicError(rows: readonly string[]): { message: string; line?: number } | undefined {
  return findMessage(rows, ERRORS);
}

/** The last `Break` or `Break in 20` on these rows, from STOP or CTRL+STOP. */
export function findBreak(rows: readonly string[]): { line?: number } | undefined {
  const found = findMessage(rows, ["Break"]);
  return found && (found.line === undefined ? {} : { line: found.line });
}

/**
 * A message ends its row. It may follow the program's own output there only if it names a line and the
 * prompt comes next, which tells it from a listing or a sentence that ends in the same words.
 */
function findMessage(
  rows: readonly string[],
  messages: readonly string[],
): { message: string; line?: number } | undefined {
  // Wrapping can hide a blank at a row's end, so blanks are left out of the comparison.
  const squeeze = (text: string): string => text.replaceAll(" ", "");
  const squeezed = rows.map(squeeze);
  const known = messages.map((message) => ({ message, key: squeeze(message) }));
  for (let end = rows.length; end > 0; end--) {
    if (squeezed[end - 1] === "") continue;
    for (let start = end - 1; start >= Math.max(end - MAX_MESSAGE_ROWS, 0); start--) {
      const joined = squeezed.slice(start, end).join("");
      const suffix = /in(\d{1,5})$/.exec(joined);
      const text = joined.slice(0, suffix?.index);
      const mayFollowOutput = suffix !== null && squeezed[end] === "Ok";
      const found = known.find(({ key }) => (mayFollowOutput ? text.endsWith(key) : text === key));
      if (found)
        return suffix ? { message: found.message, line: Number(suffix[1]) } : { message: found.message };
    }
  }
  return undefined;
}
