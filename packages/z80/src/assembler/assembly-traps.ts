// Statements for which z80asm 1.8 writes wrong bytes and reports nothing.

import { disassemble } from "../disassembler.js";
import { atLine } from "./assembly-errors.js";
import type { ListedLine } from "./listing.js";
import { assemblyFailed, type RunOptions, runZ80asm } from "./z80asm.js";

const INDEX_PREFIXES = new Set<number | undefined>([0xdd, 0xfd]);
const MISREAD: readonly [statement: RegExp, problem: string][] = [
  [/^(?!jp\b)[^"']*\(\s*i[xy]\s*\)/i, "z80asm needs the offset. Write (ix+0) or (iy+0)."],
  [/^(?:and|or|xor|cp)\s+a\s*,/i, 'z80asm would drop the second operand. Leave out "a,".'],
  [
    /^ld\s+(?:[hl]\s*,\s*i[xy][hl]|i[xy][hl]\s*,\s*[hl])$/i,
    "the Z80 cannot mix H or L with half of IX or IY.",
  ],
];

export function checkStatements(statements: { line: number; statement: string }[], lines: string[]): void {
  for (const { line, statement } of statements) {
    const problem = MISREAD.find(([pattern]) => pattern.test(statement))?.[1];
    if (problem) throw assemblyFailed(atLine(lines, line, problem));
  }
}

/** z80asm swaps the halves of an index register in arithmetic: `add a,ixh` comes out as `add a,ixl`. */
export function checkIndexHalves(listed: ListedLine[], origin: number, code: Buffer, lines: string[]): void {
  const halves = (text: string): string | undefined =>
    text
      .toLowerCase()
      .match(/\bi[xy][hl]\b/g)
      ?.join();
  for (const { line, address, size, opcode, statement } of listed) {
    if (!INDEX_PREFIXES.has(opcode) || !halves(statement) || /^d(?:ef)?[bwm]\b/i.test(statement)) continue;
    const [made] = disassemble(code.subarray(address - origin), address, 1);
    if (made?.bytes.length === size && halves(made.text) === halves(statement)) continue;
    throw assemblyFailed(
      atLine(lines, line, `z80asm turns this into "${made?.text}". Write its bytes with db.`),
    );
  }
}

/** z80asm takes `(ix+200)` for `(ix-56)` without a word, so it is asked again for each offset as a word. */
export async function checkIndexOffsets(
  listed: ListedLine[],
  labels: string,
  lines: string[],
  options: RunOptions,
): Promise<void> {
  const offsets = listed.flatMap(({ line, address, opcode, statement }) => {
    const text = INDEX_PREFIXES.has(opcode) ? indexOffset(statement) : undefined;
    // Local labels are not in the label file.
    return text === undefined || /(?<!\w)\./.test(text) ? [] : [{ line, address, text }];
  });
  if (offsets.length === 0) return;
  const words = offsets.map(({ address, text }) => ` org ${address}\n dw 0${text}`);
  const { code } = await runZ80asm([labels, ...words].join("\n"), options);
  if (code.length !== offsets.length * 2)
    throw assemblyFailed("z80asm could not evaluate the index offsets.");
  for (const [index, { line }] of offsets.entries()) {
    const value = code.readInt16LE(index * 2);
    if (value >= -128 && value <= 127) continue;
    throw assemblyFailed(atLine(lines, line, `the offset ${value} is outside -128 to 127.`));
  }
}

/** The `+size*(n-1)` of `ld (ix+size*(n-1)),a`. */
function indexOffset(statement: string): string | undefined {
  const rest = /\(\s*i[xy]\s*([+-].*)/i.exec(statement)?.[1] ?? "";
  let depth = 1;
  for (const { 0: token, index } of rest.matchAll(/'.'|[()]/g)) {
    if (token === "(") depth++;
    if (token === ")" && --depth === 0) return rest.slice(0, index);
  }
  return undefined;
}
