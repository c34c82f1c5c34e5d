import { hex, parseHex, RetroError, readDecimalOrMarkedHex } from "@retro/core";
import type { SymbolTable } from "./symbols.js";

const SPELLINGS = "C000, 0xC000, C000h, &HC000, $C000 or #C000";
const PRINTED_ADDRESS = /^[0-9A-F]{4,5}$/;
const MAX_LENGTH = 300;

/**
 * An address below `limit`: a number, hex in any usual spelling, or a symbol with an optional offset.
 * Bare digits are hex, as results print them, except in an offset, where they are decimal.
 *
 * A symbol that also reads as hex (`add`, `beef`) is the symbol. Only four or five capitals (`BEEF`) could
 * be a printed address, so they are hex, and are refused if a symbol is spelled exactly so.
 */
export function parseAddress(value: string | number, symbols: SymbolTable, limit = 0x10000): number {
  if (typeof value === "number") return inRange(value, value, "address", limit - 1, "bad-address");
  const text = value.trim();
  if (text.length > MAX_LENGTH) throw badAddress(`An address has at most ${MAX_LENGTH} characters.`);
  const [, base, sign, offset] = /^([^\s+-]+)\s*([+-])\s*([^\s+-]+)$/.exec(text) ?? [];
  const address =
    base === undefined || offset === undefined
      ? wholeAddress(text, symbols)
      : symbolOrHex(base, symbols) + (sign === "-" ? -1 : 1) * parseOffset(offset);
  return inRange(address, text, "address", limit - 1, "bad-address");
}

/** A port, byte or register value from 0 to `max`, spelled like an address. Bare digits are hex. */
export function parseNumber(value: string | number, what: string, max: number): number {
  const given = typeof value === "number" ? value : value.trim();
  const number = typeof given === "number" ? given : readHex(given);
  if (number !== undefined) return inRange(number, given, what, max, "bad-number");
  throw new RetroError(
    "bad-number",
    "caller",
    `"${String(given).slice(0, 40)}" is not a valid ${what}. Give a JSON number, or hex such as 98, 0x98, 98h, &H98, $98 or #98.`,
  );
}

function readHex(text: string): number | undefined {
  return parseHex(text.replace(/^#/, "$"));
}

function wholeAddress(text: string, symbols: SymbolTable): number {
  if (!PRINTED_ADDRESS.test(text)) return symbolOrHex(text, symbols);
  const address = Number.parseInt(text, 16);
  if (!symbols.has(text) || symbols.addressOf(text) === address) return address;
  throw badAddress(
    `"${text}" is both a symbol and a hex number. Write ${text}+0 for the symbol or 0x${text} for the number.`,
  );
}

function symbolOrHex(text: string, symbols: SymbolTable): number {
  const address = symbols.addressOf(text) ?? readHex(text);
  if (address !== undefined) return address;
  if (!/^[\p{L}_.@?][^\s+-]*$/u.test(text)) {
    throw badAddress(`"${text}" is not an address. Write ${SPELLINGS}, a symbol, or symbol+5.`);
  }
  const near = symbols.similarTo(text);
  const advice =
    symbols.size === 0
      ? `No symbols are loaded: load a symbol file, or write ${SPELLINGS}.`
      : near.length > 0
        ? `Did you mean ${near.join(", ")}?`
        : `None of the ${symbols.size} loaded symbols is like it.`;
  throw new RetroError("unknown-symbol", "caller", `"${text}" is neither hex nor a symbol. ${advice}`);
}

function parseOffset(text: string): number {
  const offset = readDecimalOrMarkedHex(text);
  if (offset !== undefined) return offset;
  throw badAddress(`"${text}" is not an offset. Write it in decimal (+16) or as marked hex (+0x10).`);
}

function inRange(number: number, given: string | number, what: string, max: number, code: string): number {
  if (Number.isInteger(number) && number >= 0 && number <= max) return number;
  const fitsAsDecimal = typeof given === "string" && /^\d+$/.test(given) && Number(given) <= max;
  const message = fitsAsDecimal
    ? `The ${what} "${given}" is above ${hex(max, 2)}h, because digits in a string are hex. For decimal, pass the JSON number ${Number(given)}, or write "0x${hex(Number(given), 2)}".`
    : `The ${what} ${JSON.stringify(given).slice(0, 60)} is not a whole number from 0 to ${hex(max, 2)}h (${max}).`;
  throw new RetroError(code, "caller", message);
}

function badAddress(message: string): RetroError {
  return new RetroError("bad-address", "caller", message);
}
