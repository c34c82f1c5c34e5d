import { expect, test } from "vitest";
import { controlOf, KEY_NAMES } from "../src/openmsx/key-map.js";

const keyAt = (code: string) => controlOf({ type: "key", code, down: true });

test("a PC's keyboard reaches all eleven rows of the matrix, and nothing else", () => {
  const reached = new Set([...KEY_NAMES.keys()].map((code) => keyAt(code)?.join()));
  const matrix = Array.from({ length: 88 }, (_, key) => [key >> 3, 1 << (key & 7)].join());
  expect(reached).toEqual(new Set(matrix));
  expect(["KeyA", "AltLeft", "F8", "NumpadAdd", "F12"].map(keyAt)).toEqual([
    [2, 0x40],
    [6, 0x04],
    [7, 0x10],
    [9, 0x02],
    undefined,
  ]);
});
