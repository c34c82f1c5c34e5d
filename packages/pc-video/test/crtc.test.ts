import { expect, test } from "vitest";
import { decodeTextPage } from "../src/index.js";

const BIOS = { columns: 80, rows: 25, address: 0xb8000, length: 4000, cursor: { row: 0, column: 0 } };
const MODE_3 = "5f4f50825581bf1f004f0d0e000000009c8e8f281f96b9a3ff";

function page(changes: Record<number, number>) {
  return decodeTextPage(BIOS, Object.assign(Buffer.from(MODE_3, "hex"), changes));
}

test("a virtual screen that is wider than the display is read from its start address", () => {
  const { columns, rowOffsets, cursor } = page({ 13: 5, 15: 167, 19: 80 });
  expect([columns, rowOffsets.length, rowOffsets.slice(0, 2)]).toEqual([80, 25, [10, 330]]);
  expect(cursor).toEqual({ row: 1, column: 2 });
});

test("rows run on from the start of memory, at its end and below a split", () => {
  expect(page({ 12: 0x3f, 13: 0xc0 }).rowOffsets.slice(0, 2)).toEqual([0x7f80, 0x20]);
  // 383 lines from the start address, and the last row from offset 0.
  expect(page({ 12: 8, 9: 0x0f, 24: 0x7f }).rowOffsets.slice(23)).toEqual([0x1000 + 23 * 160, 0]);
});

test("a smaller font gives more rows, and a cursor that is switched off is none", () => {
  const { rowOffsets, cursor } = page({ 9: 0x47, 10: 0x20 });
  expect([rowOffsets.length, cursor]).toEqual([50, undefined]);
});
