// Files that show what they are by a heading or a comment. Each reader returns nothing for another kind.

import { parseHex } from "@retro/core";
import { checked, type Line, type Reading, refuseFile, section, withLinkerBank } from "./lines.js";

const CONSTANT = { constant: true } as const;
const Z88DK_KIND = /^(addr|const|comput\w*),\s*(?:local|public|extern|global)\b/;
/** The source lines and types of a debug build. */
const Z88DK_BOOKKEEPING = /^__(?:C_LINE|ASM_LINE|CDBINFO)_/;
/** Its banked calls double the number for a mapper with 8 KB banks. */
const Z88DK_BANKS = { usualBankBytes: 0x4000 };

/** `main = $4010 ; addr, public, …` */
export function z88dkMap(lines: Line[]): Reading | undefined {
  if (!lines.some(({ comment }) => Z88DK_KIND.test(comment))) return undefined;
  const isLinked = lines.some(({ text }) => /^__\w*head\b/.test(text));
  const results = lines
    .filter(({ text }) => !Z88DK_BOOKKEEPING.test(text))
    .map((line) => {
      // A negative number has 64 bits.
      const [, name, digits = ""] =
        /^([^\s=]+)\s*=\s*\$(?:f{8}(?=[0-9a-f]{8}))?([0-9a-f]+)$/i.exec(line.text) ?? [];
      const value = parseHex(digits);
      if (line.comment.startsWith("const")) return checked(line, name, value, "name = $C000", CONSTANT);
      if (value === 0 && !isLinked) {
        refuseFile({
          line,
          problem: "this is an offset from before linking, not an address. Load the .map file",
        });
      }
      return withLinkerBank(checked(line, name, value, "name = $C000"), Z88DK_BANKS);
    });
  return { format: "z88dk", results };
}

/** wlalink's `-S` file has sections. Its `-s` file has only the labels. */
export function wlaLink(lines: Line[], text: string): Reading | undefined {
  const part = (name: string): Line[] | undefined =>
    section(lines, new RegExp(`^\\[${name}\\]$`, "i"), /^\[/);
  const hasSections = lines.some((line) => /^\[(?:labels|definitions|information)\]$/i.test(line.text));
  if (!hasSections && !/created with wlalink/i.test(text)) return undefined;
  const size = wlaBankSize(lines);
  const labels = (hasSections ? [...(part("labels") ?? []), ...(part("symbols") ?? [])] : lines).map(
    (line) => {
      const [, bank = "", value = "", name] =
        /^([0-9a-f]{2,4}):([0-9a-f]{4})\s+(\S+)$/i.exec(line.text) ?? [];
      return checked(line, name, parseHex(value), "00:C000 name", {
        bank: Number.parseInt(bank, 16),
        ...size,
      });
    },
  );
  const definitions = (part("definitions") ?? []).map((line) => {
    const [, value = "", name] = /^(\S+)\s+(\S+)$/.exec(line.text) ?? [];
    return checked(line, name, parseHex(value), "0000C000 name", CONSTANT);
  });
  return { format: "wla-dx", results: [...labels, ...definitions] };
}

/** Sections and source lines are listed with their place in the file, then their bank and their offset in it. */
function wlaBankSize(lines: Line[]): { bankBytes: number } | undefined {
  for (const { text } of lines) {
    const [, ...fields] = /^([0-9a-f]{8}) ([0-9a-f]{2,4}):([0-9a-f]{4}) /i.exec(text) ?? [];
    const [place = 0, bank = 0, offset = 0] = fields.map((digits) => Number.parseInt(digits, 16));
    const bankBytes = (place - offset) / bank;
    if (bank > 0 && bankBytes > 0 && Number.isInteger(Math.log2(bankBytes))) return { bankBytes };
  }
  return undefined;
}

/** Records of eight fields, of which the last four are a page, a decimal value, a type and its data. */
export function sjasmplusSld(lines: Line[], text: string): Reading | undefined {
  if (!lines[0]?.text.startsWith("|SLD.data.version|")) return undefined;
  const bankBytes = Number(/\|Z\|pages\.size:(\d+)/.exec(text)?.[1]);
  const records = lines.map((line) => {
    const [page = "", value = "", type, data = ""] = line.text.split("|").slice(4);
    return { line, bank: Number(page), value: Number.parseInt(value, 10) >>> 0, type, data };
  });
  // Older versions have only F for labels and D for equates. L replaces both.
  const types = records.some(({ type }) => type === "L") ? ["L"] : ["F", "D"];
  const results = records.flatMap(({ line, bank, value, type = "", data }): Reading["results"] => {
    const parts = data.split(",");
    if (!types.includes(type) || parts.some((part) => /^\+(?:module|endmod|macro)$/.test(part))) return [];
    const isConstant = type === "D" || parts.includes("+equ") || parts.includes("+struct_def");
    const facts = bank >= 0 && bankBytes > 0 ? { bank, bankBytes } : undefined;
    const name = parts.slice(0, 3).filter(Boolean).join(".");
    return [checked(line, name, value, "a.asm|1||0|2|32768|L|,name,", isConstant ? CONSTANT : facts)];
  });
  return { format: "sjasmplus-sld", results };
}

/** `A:` marks an address, `E:` and `S:` a constant, and a number the section that the value is an offset in. */
export function vasmListing(lines: Line[]): Reading | undefined {
  const byName = section(lines, /^Symbols by name:$/i, /^Symbols by value:$/i);
  if (!byName) {
    const results = section(lines, /^Symbols by value:$/i)?.map((line) => {
      const [, value = "", name] = /^(\S+)\s+(\S+)$/.exec(line.text) ?? [];
      return checked(line, name, parseHex(value), "C000 name");
    });
    return results && { format: "vasm", results };
  }
  const results = byName
    .filter(({ text }) => !/^\S+\s+external\b/.test(text))
    .map((line) => {
      const [, name, kind = "", value = ""] =
        /^(\S+)\s+(\w+):([0-9a-f]+)(?:\s+[A-Z ]+)?$/i.exec(line.text) ?? [];
      if (kind.length > 1)
        return { line, problem: "this is an offset in a section without an org, not an address" };
      return checked(
        line,
        name,
        parseHex(value),
        "name A:C000",
        kind.toUpperCase() === "A" ? undefined : CONSTANT,
      );
    });
  return { format: "vasm", results };
}

/** The table that `--lstlab` adds to a listing. An X marks an unused label. */
export function sjasmplusListing(lines: Line[]): Reading | undefined {
  const results = section(lines, /^Value\s+Label$/i)
    ?.filter(({ text }) => !text.startsWith("--"))
    .map((line) => {
      const [, value = "", name] = /^(\S+)\s+(?:X\s+)?(\S+)$/.exec(line.text) ?? [];
      return checked(line, name, parseHex(value), "0xC000 name");
    });
  return results && { format: "sjasmplus-listing", results };
}

/** Several symbols to a line, each a name, its psect if it has one, and a value. */
export function hiTechMap(lines: Line[]): Reading | undefined {
  const results = section(lines, /^Symbol Table$/i)?.flatMap((line): Reading["results"] => {
    const cells = [...line.text.matchAll(/(?<!\S)(\S+)\s+(?:(\S+)\s+)??([0-9A-F]{4})(?!\S)/g)];
    if (cells.length === 0) return [checked(line, undefined, undefined, "name text C000")];
    return cells.map(([, name = "", psect, value = ""]) =>
      checked(
        line,
        name,
        parseHex(value),
        "name text C000",
        psect === "(abs)" || isPsectBound(name) ? CONSTANT : undefined,
      ),
    );
  });
  // Any list may have this heading.
  return results?.some((result) => Array.isArray(result)) ? { format: "hitech-map", results } : undefined;
}

/** Hi-Tech's linker names the low and high end and the load address of each psect. */
export function isPsectBound(name: string): boolean {
  return /^__[LHB]/.test(name);
}
