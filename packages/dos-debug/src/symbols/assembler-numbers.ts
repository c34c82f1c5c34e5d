import { parseMarkedHex } from "@retro/core";

const FORMS: [pattern: RegExp, radix: number][] = [
  [/^(?:0[by]([01]+)|([01]+)[by])$/i, 2],
  [/^(?:0[oq]([0-7]+)|([0-7]+)[oq])$/i, 8],
  [/^(\d+)[dt]?$/i, 10],
];

/** A number as NASM, MASM, TASM and FASM read it: decimal, unless it is marked. */
export function parseAssemblerNumber(word: string): number | undefined {
  const text = word.replace(/(?<=.)_/g, "");
  for (const [pattern, radix] of FORMS) {
    const [, prefixed, suffixed] = pattern.exec(text) ?? [];
    const digits = prefixed ?? suffixed;
    if (digits !== undefined) return Number.parseInt(digits, radix);
  }
  return parseMarkedHex(text);
}
