import type { TextLayout } from "./bios.js";

const REGISTER = {
  lastColumn: 0x01,
  overflow: 0x07,
  lastScanLine: 0x09,
  cursorStart: 0x0a,
  start: 0x0c,
  cursor: 0x0e,
  lastLine: 0x12,
  offset: 0x13,
  lineCompare: 0x18,
};
/** The CRTC registers that `decodeTextPage` reads, for where each is costly to get. */
export const TEXT_REGISTERS: readonly number[] = [
  ...Object.values(REGISTER),
  REGISTER.start + 1,
  REGISTER.cursor + 1,
];
const CURSOR_OFF = 0x20;
const DOUBLE_SCAN = 0x80;
const MONOCHROME_MEMORY = 0xb0000;
const COLOUR_MEMORY = 0xb8000;
/** In characters: of an EGA or VGA, a CGA, and a monochrome card. */
const MEMORY_SIZE = { ega: 0x4000, colour: 0x2000, monochrome: 0x800 };

export interface TextPage {
  columns: number;
  /** The card's text memory, in which a row can run off the end and on from the start. */
  memory: { address: number; length: number };
  /** Where each row starts in that. */
  rowOffsets: number[];
  cursor: TextLayout["cursor"];
}

/**
 * The text that a card displays, which is not the BIOS's page once a program has scrolled, flipped or resized it.
 * `crtc` has the 25 registers of an EGA or VGA. Of an older card's 16, only the two addresses are used.
 */
export function decodeTextPage(bios: TextLayout, crtc: Buffer): TextPage {
  const isMonochrome = bios.address < COLOUR_MEMORY;
  const isEga = crtc.length > REGISTER.lineCompare;
  const size = isEga ? MEMORY_SIZE.ega : MEMORY_SIZE[isMonochrome ? "monochrome" : "colour"];
  const { columns, rows, stride, splitRow } = isEga
    ? geometryOf(crtc)
    : { ...bios, stride: bios.columns, splitRow: Infinity };
  const start = crtc.readUInt16BE(REGISTER.start);
  const starts = Array.from(
    { length: rows },
    (_, row) => (row < splitRow ? start + row * stride : (row - splitRow) * stride) % size,
  );
  const columnIn = (rowStart: number): number =>
    ((crtc.readUInt16BE(REGISTER.cursor) % size) - rowStart + size) % size;
  const row = starts.findIndex((rowStart) => columnIn(rowStart) < columns);
  const isOff = isEga ? crtc.readUInt8(REGISTER.cursorStart) & CURSOR_OFF : !bios.cursor;
  return {
    columns,
    memory: { address: isMonochrome ? MONOCHROME_MEMORY : COLOUR_MEMORY, length: size * 2 },
    rowOffsets: starts.map((rowStart) => rowStart * 2),
    cursor: isOff || row < 0 ? undefined : { row, column: columnIn(starts[row] ?? 0) },
  };
}

/** Below the line compare, the card starts again from the beginning of its memory. */
function geometryOf(crtc: Buffer): Record<"columns" | "rows" | "stride" | "splitRow", number> {
  const byte = (name: keyof typeof REGISTER): number => crtc.readUInt8(REGISTER[name]);
  const bit = (name: keyof typeof REGISTER, number: number): number => (byte(name) >> number) & 1;
  const lines = byte("lastLine") + bit("overflow", 1) * 0x100 + bit("overflow", 6) * 0x200 + 1;
  const splitLine = byte("lineCompare") + bit("overflow", 4) * 0x100 + bit("lastScanLine", 6) * 0x200 + 1;
  const rowHeight = ((byte("lastScanLine") & 0x1f) + 1) * (byte("lastScanLine") & DOUBLE_SCAN ? 2 : 1);
  return {
    columns: byte("lastColumn") + 1,
    // Only whole rows count: 43 of 8 lines leave 6 of the 350 over.
    rows: Math.floor(lines / rowHeight),
    stride: byte("offset") * 2,
    splitRow: Math.round(splitLine / rowHeight),
  };
}
