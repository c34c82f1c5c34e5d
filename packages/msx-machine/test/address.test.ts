import { hex } from "@retro/core";
import { SEEDED } from "@retro/test-kit";
import { REGISTER_FILE_BYTES, Registers } from "@retro/z80";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseAddress, parseNumber } from "../src/debug/address.js";
import { SymbolTable } from "../src/debug/symbols.js";

const symbols = new SymbolTable();
symbols.add(
  Object.entries({ loop: 0xc010, add: 0x4000, beef: 0x4010, FACE: 0x4020, _main: 0x4030, "a.b": 5 }),
);

describe("parseAddress", () => {
  it("reads every spelling of every address, printed ones included", () => {
    fc.assert(
      fc.property(fc.nat(0x1ffff), (address) => {
        const digits = hex(address, 4);
        const marked = [
          `0x${digits}`,
          `${digits}h`,
          `0${digits}H`,
          `&H${digits}`,
          `$${digits}`,
          `#${digits}`,
        ];
        for (const text of [
          address,
          digits,
          ` ${digits} `,
          ...marked,
          ...marked.map((m) => m.toLowerCase()),
        ]) {
          expect(parseAddress(text, symbols, 0x20000)).toBe(address);
        }
      }),
      SEEDED,
    );
  });

  it.each([
    ["LOOP", 0xc010],
    ["main", 0x4030],
    ["de", 0xde],
    ["loop+10", 0xc01a],
    ["loop - 0x10", 0xc000],
    ["a.b+#10", 0x15],
    ["C000+16", 0xc010],
    ["add", 0x4000],
    ["beef", 0x4010],
    ["BEEF", 0xbeef],
    ["0xadd", 0xadd],
    ["FACE+0", 0x4020],
  ])("reads %s", (text, address) => expect(parseAddress(text, symbols)).toBe(address));

  it.each([
    ["FACE", /both a symbol and a hex number/],
    ["49152", /digits in a string are hex.*JSON number 49152.*0xC000/],
    ["hl", /cannot be an address here/],
    ["lopo", /Did you mean loop\?/],
    ["zzz", /None of the 6/],
    ["loop+1F", /not an offset/],
    ["a.b-6", /from 0 to FFFFh/],
    ["", /not an address/],
    [0x10000, /from 0 to FFFFh/],
    [1.5, /whole number/],
    [-1, /whole number/],
  ])("refuses %j", (value, message) => expect(() => parseAddress(value, symbols)).toThrow(message));

  it("gives an address in range or a RetroError for any text", () => {
    fc.assert(
      fc.property(fc.stringMatching(/^[0-9a-fhxlop$#&+\- ]{0,9}$/), (text) => {
        try {
          expect(parseAddress(text, symbols)).toSatisfy((address: number) => address === (address & 0xffff));
        } catch (error) {
          expect(error).toMatchObject({ fault: "caller" });
        }
      }),
      SEEDED,
    );
  });
});

describe("a register in an address", () => {
  const registers = new Registers(Buffer.alloc(REGISTER_FILE_BYTES)).with({
    af: 0x1234,
    de: 0xd000,
    hl: 0xc000,
    de2: 0xe000,
    ix: 0xfffe,
  });
  const parse = (text: string): number => parseAddress(text, symbols, 0x10000, registers);

  it.each(
    Object.entries({
      HL: 0xc000,
      "hl+10": 0xc00a,
      de: 0xd000,
      "de'": 0xe000,
      "ix+4": 2,
      af: 0xaf,
      a: 10,
      de2: 0xde2,
      "00DE": 0xde,
    }),
  )("reads %s", (text, address) => expect(parse(text)).toBe(address));

  it("is refused where it could be a printed byte, and while the CPU runs", () => {
    expect(() => parse("DE")).toThrow("Write de for the register or 0xDE for the number");
    expect(() => parseAddress("sp", symbols, 0x10000, "running")).toThrow(/CPU is running/);
  });
});

describe("parseNumber", () => {
  it("reads bare digits as hex, and JSON numbers as they are", () => {
    expect(["98", "#98", "&h98", 152].map((value) => parseNumber(value, "port", 255))).toEqual(
      Array(4).fill(152),
    );
  });

  it("names what is wrong", () => {
    expect(() => parseNumber("255", "port", 255)).toThrow(/port "255".*JSON number 255/);
    expect(() => parseNumber("loop", "value", 255)).toThrow(/not a valid value/);
  });
});
