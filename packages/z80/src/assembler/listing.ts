/** A line that z80asm read, from the source, a macro or an included file. */
export interface ListedLine {
  /** The line of the user's source; for an included file, that of the `include`. */
  line: number;
  address: number;
  /** The number of bytes that it made. */
  size: number;
  /** The first of them, where the listing shows it. */
  opcode: number | undefined;
  /** Without label and comment. */
  statement: string;
}

const TAG = /;@(\d+)\s*$/;

/** The listing has no line numbers, so every line takes its own along in a comment. */
export function tagLines(lines: readonly string[]): string {
  return lines.map((line, index) => `${line} ;@${index + 1}`).join("\n");
}

export function statementOf(line: string): string {
  const [code = ""] = /^(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+?'(?!\w)|[^;])*/.exec(line) ?? [];
  return code.replace(/^\s*[^\s:"']+:/, "").trim();
}

export function isOrg(statement: string): boolean {
  return /^org\b/i.test(statement);
}

export function parseListing(listing: string): ListedLine[] {
  const lines: ListedLine[] = [];
  let line = 0;
  for (const row of listing.split(/\r?\n/)) {
    const match = /^([0-9a-f]{4})(?: ([0-9a-f]{2})(?=\s))?[^\t]*(?:\t(.*))?$/s.exec(row);
    if (!match) continue;
    const [, addressDigits = "", opcodeDigits, text = ""] = match;
    const address = Number.parseInt(addressDigits, 16);
    // The listing ends with a bare address, so every real line has a successor.
    const previous = lines.at(-1);
    if (previous && !isOrg(previous.statement)) previous.size = (address - previous.address) & 0xffff;
    line = Number(TAG.exec(text)?.[1] ?? line);
    const opcode = opcodeDigits === undefined ? undefined : Number.parseInt(opcodeDigits, 16);
    lines.push({ line, address, size: 0, opcode, statement: statementOf(text) });
  }
  return lines;
}
