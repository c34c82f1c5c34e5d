// Files with a symbol on each line and no heading. Each reader tries any file.

import { parseHex, readDecimalOrMarkedHex } from "@retro/core";
import { checked, type Line, type Reading } from "./lines.js";
import { isPsectBound } from "./reports.js";

/** ZMA joins scopes with colons, and tniASM writes `%equ`. */
const EQUATE = /^([^\s=]*[^\s=:])(?:\s*:\s*%?equ\s|\s+%?equ\s|\s*(?::\s*)?=)\s*(\S+)$/i;
/** The assemblers share the `equ` form and differ in how they spell it. */
const EQUATE_DIALECTS: readonly [string, RegExp][] = [
  ["z80asm", /\$[0-9a-f]{4}$/i],
  ["sjasm", /\s[0-9a-f]{8}h$/i],
  ["zma", /[^:] equ 0[0-9a-f]+h$/],
  ["pasmo", /\s0[0-9a-f]{4}h$/i],
  ["sjasmplus", /\s0x[0-9a-f]{8}$/i],
];
const SJASMPLUS_PAGE_BYTES = 0x4000;
const SMALLEST_PAGE_BYTES = 0x2000;

export function equates(lines: Line[]): Reading {
  const first = lines.find(({ text }) => EQUATE.test(text))?.text ?? "";
  const results = lines.map((line) => {
    const [, name, value = ""] = EQUATE.exec(line.text) ?? [];
    if (/^0\d+$/.test(value))
      return { line, problem: `${value} could be octal, decimal or hex. Mark its base` };
    return checked(line, name, readDecimalOrMarkedHex(value), "name: equ 0xC000");
  });
  return { format: EQUATE_DIALECTS.find(([, spelling]) => spelling.test(first))?.[0] ?? "equ", results };
}

/** The address comes first, behind its page in a MegaROM. */
export function asMsx(lines: Line[]): Reading {
  const results = lines.map((line) => {
    const [, page, value = "", name] =
      /^(?:([0-9a-f]{2})h:)?([0-9a-f]{4,8}h)\s+([^\s=]+)$/i.exec(line.text) ?? [];
    return checked(
      line,
      name,
      parseHex(value),
      "C000h name",
      page ? { bank: Number.parseInt(page, 16) } : undefined,
    );
  });
  return { format: "asmsx", results };
}

/** LABELSLIST writes a decimal page and an offset in it, or no page and the address. */
export function sjasmplusLabels(lines: Line[]): Reading {
  const rows = lines.map((line) => {
    const [, page, digits = "", name] = /^(\d{2,3})?:([0-9a-f]{4,8})\s+(\S+)$/i.exec(line.text) ?? [];
    return { line, page, value: parseHex(digits), name };
  });
  // Only a device whose one page is all of memory has larger offsets, and they are addresses.
  const whole = rows.some(({ page, value = 0 }) => page && value >= SJASMPLUS_PAGE_BYTES);
  const results = rows.map(({ line, page, value, name }) =>
    checked(
      line,
      name,
      value,
      ":C000 name",
      page && !whole ? { bank: Number(page), inBank: true } : undefined,
    ),
  );
  return { format: "sjasmplus-labels", results };
}

/** CSPECTMAP writes the address, the place in all pages, and a type: 0 is a label, and 3 a label in no page. */
export function cspectMap(lines: Line[]): Reading {
  const results = lines.map((line) => {
    const [, value = "", place = "", type, name] =
      /^([0-9a-f]{8})\s+([0-9a-f]{8})\s+0(\d)\s+(\S+)$/i.exec(line.text) ?? [];
    // The page size is not given, but the smallest names the same byte.
    const paged = {
      bank: Math.floor(Number.parseInt(place, 16) / SMALLEST_PAGE_BYTES),
      bankBytes: SMALLEST_PAGE_BYTES,
    };
    const facts = type === "0" ? paged : type === "3" ? undefined : ({ constant: true } as const);
    return checked(line, name, parseHex(value), "0000C000 0000C000 00 name", facts);
  });
  return { format: "sjasmplus-cspect", results };
}

/** RASM adds a bank, and a letter for the kind of symbol. */
export function nameFirst(lines: Line[]): Reading {
  const rows = lines.map((line) => {
    const [, name, digits = "", bank] =
      /^([^\s:,]+)[\s:,]+(\S+)(?:\s+B(\d+)(?:\s+[A-Z])?)?$/.exec(line.text) ?? [];
    return { line, name, digits, bank, value: parseHex(digits.replace(/^#/, "$")) };
  });
  const isDecimal = ({ digits, value = 0 }: (typeof rows)[number]): boolean =>
    /^\d+$/.test(digits) && value > 0xffff;
  // One value that can only be decimal puts the others in doubt, unless there are some that can only be hex.
  const allDoubtful =
    rows.some(isDecimal) && rows.every(({ digits, value }) => value === undefined || /^\d+$/.test(digits));
  const results = rows.map((row) => {
    const { line, name, digits, bank, value } = row;
    if (isDecimal(row))
      return { line, problem: `addresses in a list are hex, and ${digits}h is above FFFFh` };
    if (allDoubtful)
      return { line, problem: "addresses in a list are hex, and this list seems to be decimal" };
    return checked(line, name, value, "name C000", bank ? { bank: Number(bank) } : undefined);
  });
  return { format: "list", results };
}

/** The linker's `-H` file: a name, its value, and how far its psect is loaded from where it is linked. */
export function hiTech(lines: Line[]): Reading {
  const hasLocals = lines.some(({ text }) => text === "%locals");
  // Among the locals are file names, and variables in a register or on the stack.
  const results = lines
    .filter(({ text }) => !hasLocals || !/^\S+(?:\s+(?:reg|stk)\s+\S+)?$/.test(text))
    .map((line) => {
      const [, name = "", value = ""] =
        /^(\S+)\s+([0-9a-f]+)(?:\s+[0-9a-f]+(?:\s.*)?)?$/i.exec(line.text) ?? [];
      return checked(
        line,
        name,
        parseHex(value),
        "name C000 0",
        isPsectBound(name) ? { constant: true } : undefined,
      );
    });
  const hasMarks =
    hasLocals || lines.some(({ text }) => /^\S+\s+[0-9a-f]+\s+\d[0-9a-f]*(?:\s|$)/i.test(text));
  return { format: "hitech", results: hasMarks ? results : [] };
}

/** The `-D` file of Hi-Tech's linker, and CP/M's `.SYM`, which has several symbols to a line. */
export function addressFirst(lines: Line[]): Reading {
  const results = lines.flatMap((line): Reading["results"] => {
    if (!/^(?:(?:0x)?[0-9a-f]{4}\s+\S+(?:\s+|$))+$/i.test(line.text))
      return [checked(line, undefined, undefined, "C000 name")];
    return [...line.text.matchAll(/(\S+)\s+(\S+)/g)].map(([, value = "", name = ""]) =>
      checked(line, name, parseHex(value), "C000 name", isPsectBound(name) ? { constant: true } : undefined),
    );
  });
  return { format: "address-list", results };
}
