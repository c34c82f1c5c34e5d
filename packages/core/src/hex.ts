import { RetroError } from "./errors.js";

/** Upper-case hex without a prefix, padded to `digits`. */
export function hex(value: number, digits: number): string {
  return value.toString(16).toUpperCase().padStart(digits, "0");
}

/** The value of `0x1F`, `1Fh`, `$1F` or `&H1F`; undefined for anything else, bare digits included. */
export function parseMarkedHex(text: string): number | undefined {
  const match = /^(?:(?:0x|\$|&h)([0-9a-f]+)|([0-9a-f]+)h)$/i.exec(text);
  const digits = match?.[1] ?? match?.[2];
  return digits === undefined ? undefined : Number.parseInt(digits, 16);
}

/** Like `parseMarkedHex`, for places where bare digits are hex too. */
export function parseHex(text: string): number | undefined {
  return /^[0-9a-f]+$/i.test(text) ? Number.parseInt(text, 16) : parseMarkedHex(text);
}

/** Bytes as people paste them: `B8004C`, `b8 00 4c`, `0xB8, 0x00`, `0B8h,0`, `\xB8\x00`, `B8:00` or `B8-00`. */
export function parseHexBytes(text: string): Buffer {
  const words = text
    .split(/[\s,;:]+|\\x|(?<=\b[0-9a-f]{2})-(?=[0-9a-f]{2}\b)/i)
    .filter((word) => word !== "");
  const pairs = words.map((word) => {
    const digits = word.replace(/^(?:0x|\$|&h|#)|h$/i, "");
    if (!/^[0-9a-f]+$/i.test(digits)) {
      throw new RetroError(
        "bad-hex",
        "caller",
        `"${word.slice(0, 40)}" is not hex. Write bytes like "B8 00 4C".`,
      );
    }
    if (digits.length % 2 === 0) return digits;
    if (digits.length === 1 && (words.length > 1 || digits !== word)) return `0${digits}`;
    if (/^0[0-9a-f]{2}h$/i.test(word)) return digits.slice(1);
    throw new RetroError(
      "bad-hex",
      "caller",
      `"${word.slice(0, 40)}" has an odd number of hex digits. Give two for each byte.`,
    );
  });
  return Buffer.from(pairs.join(""), "hex");
}

/** Bare decimal digits, or marked hex, which may also be a Z80 assembler's `#1F`. */
export function readDecimalOrMarkedHex(text: string): number | undefined {
  return /^\d+$/.test(text) ? Number(text) : parseMarkedHex(text.replace(/^#/, "$"));
}
