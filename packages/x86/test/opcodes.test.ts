import { expect, it } from "vitest";
import { classify } from "../src/index.js";

const DS_PREFIX = 0x3e;

it("knows an ordinary instruction by its first byte only where decoding it agrees", () => {
  const differing: number[] = [];
  for (let word = 0; word <= 0xffff; word++) {
    const bytes = [DS_PREFIX, word & 0xff, word >> 8];
    const code = { peek: (address: number) => bytes[address] };
    if (classify(code, 0).kind !== classify(code, 1).kind) differing.push(word);
  }
  expect(differing).toEqual([]);
});
