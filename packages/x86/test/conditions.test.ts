import { expect, it } from "vitest";
import {
  type CpuView,
  compileCondition,
  parseCondition,
  type Registers,
  replaceSymbols,
} from "../src/index.js";

const REGISTERS: Partial<Registers> = {
  eax: 0x8001_4c02,
  ebx: 0xb800,
  esi: 0x12_ffff,
  esp: 0x3_fffe,
  eip: 0x2_0100,
  eflags: 0x41,
  ds: 0x10,
};

/** Reading memory gives the address that was read. DS has a base that its value does not tell. */
function cpu(bits: 16 | 32): CpuView {
  return {
    register: (name) => REGISTERS[name] ?? 0,
    segmentBase: (name) => (name === "ds" ? 0x50_0000 : 0),
    selectorBase: (selector) => selector * 16,
    codeBits: () => bits,
    read: (address) => address,
  };
}

it.each<[string, 16 | 32, number]>([
  ["AH == 0x4C && al == 2 && zf && cf && !sf", 16, 1],
  ["eax", 16, 0x8001_4c02],
  ["ah + 0ah", 16, 0x56],
  ["byte[0x46C]", 16, 0x46c],
  ["byte[ds:4]", 16, 0x50_0004],
  ["byte[0x10:4]", 16, 0x104],
  ["byte[bx:2]", 16, 0xb8002],
  ["byte[ds+1:0]", 16, 0x110],
  ["word[ds:si+3]", 16, 0x50_0002],
  ["word[ss:bp-2]", 16, 0xfffe],
  ["word ptr DS:[SI]", 16, 0x50_ffff],
  ["word[ds:esi+3]", 32, 0x63_0002],
  ["word[ds:esi+3]", 16, 0x63_0002],
  ["byte[ds:0x12345]", 16, 0x51_2345],
  ["byte[ds:word[es:si]+1]", 16, 0x50_0000],
  ["word[ss:sp+4]", 16, 2],
  ["word[ss:sp+4]", 32, 0x4_0002],
  ["byte[cs:ip]", 16, 0x100],
  ["byte[cs:ip]", 32, 0x2_0100],
  ["sp", 32, 0xfffe],
  ["word[ss:ebp-2]", 32, 0xffff_fffe],
])("%s in %d-bit code gives %d", (source, bits, value) => {
  expect(compileCondition(parseCondition(source), cpu(bits))()).toBe(value);
});

it("sizes SP by the stack, not by the code", () => {
  const condition = parseCondition("word[ss:sp+4]");
  expect(compileCondition(condition, { ...cpu(16), stackBits: () => 32 })()).toBe(0x4_0002);
});

it("looks at the CPU afresh each time", () => {
  let calls = 0;
  const condition = compileCondition(parseCondition("cx"), { ...cpu(16), register: () => ++calls });
  expect([condition(), condition()]).toEqual([1, 2]);
});

it("knows the access in a watchpoint, and nowhere else", () => {
  const condition = parseCondition("Address + accessed + value");
  expect(
    compileCondition(
      condition,
      cpu(16),
      () => 0x100,
      () => 7,
    )(),
  ).toBe(0x207);
  expect(() => compileCondition(condition, cpu(16))).toThrow('Only a watchpoint knows "address"');
});

it("keeps a program's own symbol named value within reach", () => {
  const find = (name: string) => (name === "value" ? { linear: 0x1234, offset: 0x34 } : undefined);
  const source = "value == byte[value] && address";
  expect(replaceSymbols(source, find)).toBe("0x34 == byte[0x1234] && address");
  expect(replaceSymbols(source, find, true)).toBe("value == byte[0x1234] && address");
});

it("does not guess a segment", () => {
  expect(() => parseCondition("word[bp+4]")).toThrow("name the segment");
});
