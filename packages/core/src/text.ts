import { badArgument, RetroError } from "./errors.js";

/** Two screens of 80 by 25. */
const MAX_AWAITED = 4096;

/** Blanks are on every screen, so a wait for them would succeed having seen nothing. */
export function checkAwaitedTexts(wanted: readonly string[]): void {
  if (wanted.some((text) => text.length > MAX_AWAITED))
    throw new RetroError("too-large", "caller", `A text to wait for has at most ${MAX_AWAITED} characters.`);
  if (wanted.length === 0 || wanted.some((text) => text.trim() === ""))
    throw badArgument("Give a text to wait for that is not blank.");
}

/**
 * The first of `wanted` that the rows show, or null. A text may span rows, either through a line
 * break of its own or by wrapping at `columns`, and may end in the blanks that rows leave off.
 */
export function findText(rows: readonly string[], columns: number, wanted: readonly string[]): string | null {
  const padded = rows.map((row) => row.padEnd(columns));
  const wrapped = padded.join("");
  const byLine = padded.join("\n");
  const shows = (text: string): boolean => {
    const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return wrapped.includes(text) || new RegExp(literal.replace(/ *\r?\n/g, " *\n")).test(byLine);
  };
  return wanted.find((text) => shows(text.normalize("NFC"))) ?? null;
}
