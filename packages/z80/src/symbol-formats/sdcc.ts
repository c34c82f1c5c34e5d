import { parseHex } from "@retro/core";
import { checked, type Line, type Reading, refuseFile, withLinkerBank } from "./lines.js";

/** Area starts and lengths, the assembler's own variables, and the `$` records of `--debug`. */
const BOOKKEEPING = /^[sl]__|^[sl]_[A-Z]|^\.|\$/;
const ABSOLUTE_AREA = 0x08;
const OTHER_NOICE_COMMAND = /^(?:LOAD|FILE|LINE|(?:END)?S?FUNC|ENDF|DEFS|LASTFILELOADED|CLEARLINEINFO)\b/i;

export function noIce(lines: Line[]): Reading {
  const results = lines
    .filter(({ text }) => !OTHER_NOICE_COMMAND.test(text))
    .flatMap((line): Reading["results"] => {
      const [, name = "", value = ""] = /^DEF\s+(?!equ\s|=)(\S+)\s+(\S+)$/i.exec(line.text) ?? [];
      return BOOKKEEPING.test(name) ? [] : [checked(line, name, parseHex(value), "DEF name 0xC000")];
    });
  return { format: "sdcc-noi", results: results.map((result) => withLinkerBank(result)) };
}

export function linkerMap(lines: Line[]): Reading | undefined {
  if (!lines.some(({ text }) => /^ASxxxx Linker/i.test(text))) return undefined;
  requireHexadecimal(lines);
  const end = lines.findIndex((line) => /^Files Linked/i.test(line.text));
  const results = lines
    .slice(0, end < 0 ? undefined : end)
    .filter((line) => !/^(?:ASxxxx|Hexadecimal|Area\s|Value\s|--)|\sbytes\s+\(/i.test(line.text))
    .flatMap(cells)
    .flatMap((line): Reading["results"] => {
      const [value = "", name = ""] = line.text.split(/\s+/);
      return BOOKKEEPING.test(name) ? [] : [checked(line, name, parseHex(value), "0000C000 name")];
    });
  return { format: "sdcc-map", results: results.map((result) => withLinkerBank(result)) };
}

/** The assembler writes this file before linking, so only its absolute values are addresses. Stars mark imports. */
export function moduleSymbols(lines: Line[]): Reading | undefined {
  if (!lines.some(({ text }) => /^ASxxxx Assembler/i.test(text))) return undefined;
  requireHexadecimal(lines);
  const absoluteAreas = new Set<string>();
  for (const { text } of lines) {
    const [, area, flags = ""] = /^(\w+)\s+\S+\s+size\s+\w+\s+flags\s+(\w+)$/i.exec(text) ?? [];
    if (area !== undefined && Number.parseInt(flags, 16) & ABSOLUTE_AREA) absoluteAreas.add(area);
  }
  const results = lines
    .filter((line) => !/^(?:ASxxxx|Hexadecimal|Symbol Table|Area Table)|\ssize\s/i.test(line.text))
    .flatMap(cells)
    .filter((cell) => !cell.text.includes("****"))
    .flatMap((line): Reading["results"] => {
      const [, area, name = "", value = ""] =
        /^(?:([0-9A-F]+)\s+)?([^\s=]+)[\s=]+([0-9A-F]{4,8})(?:\s+[GLRX]+)?$/i.exec(line.text) ?? [];
      if (BOOKKEEPING.test(name)) return [];
      if (area !== undefined && !absoluteAreas.has(area)) {
        const problem =
          "this is an offset from before linking, not an address. Load the .noi or .map file that SDCC wrote";
        refuseFile({ line, problem });
      }
      return [checked(line, name, parseHex(value), "0 name 00C000 GR")];
    });
  return { format: "sdcc-sym", results: results.map((result) => withLinkerBank(result)) };
}

/** A narrow listing has three symbols to a line. */
function cells(line: Line): Line[] {
  return line.text
    .split("|")
    .map((cell) => ({ ...line, text: cell.trim() }))
    .filter((cell) => cell.text !== "");
}

function requireHexadecimal(lines: Line[]): void {
  const line = lines.find(({ text }) => /^(?:Decimal|Octal)\s+\[/i.test(text));
  if (line) refuseFile({ line, problem: "only hexadecimal listings are read. Load the .noi file" });
}
