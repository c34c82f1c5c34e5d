import type { Screen } from "./target.js";

const ANY_DOS_PROMPT = /^[^>]*> ?$/;
const DRIVE_PROMPT = /(?:^[A-Z]|\b[A-Z]:(?:\\[^<>]*)?)> ?$/i;
const ANY_HOST_PROMPT = /[$#%>] ?$/;

/** Tells from the cursor's line whether a command has ended, and what of that line is its output. */
export type PromptReader = (line: string) => { output: string } | undefined;

export function beforeCursor({ text, cursor }: Screen): string {
  return (text[cursor.row] ?? "").padEnd(cursor.column).slice(0, cursor.column);
}

/** `ending` is how the prompt ends, if it is not DOS's or a Unix shell's. */
export function isAtPrompt(screen: Screen, ending: string | undefined): boolean {
  if (screen.picture || screen.keysWaiting) return false;
  const line = beforeCursor(screen);
  // The command may be the one that starts the program with that prompt.
  if (ending && line.trimEnd().endsWith(ending.trimEnd())) return true;
  return (screen.mode === null ? ANY_HOST_PROMPT : ANY_DOS_PROMPT).test(line);
}

/** The next prompt is this one again, or one that a change of folder or drive could give. */
export function nextPrompt(screen: Screen, ending: string | undefined): PromptReader {
  const prompt = beforeCursor(screen);
  const sign = ending ?? (screen.mode === null ? ANY_HOST_PROMPT.exec(prompt)?.[0] : undefined);
  return (line) => {
    // Output that lacks a final line break shares its line with the prompt.
    if (line.endsWith(prompt)) return { output: line.slice(0, -prompt.length) };
    const signed =
      sign !== undefined && (ending ? line.trimEnd().endsWith(sign.trimEnd()) : line.endsWith(sign));
    return signed || (screen.mode !== null && DRIVE_PROMPT.test(line)) ? { output: "" } : undefined;
  };
}
