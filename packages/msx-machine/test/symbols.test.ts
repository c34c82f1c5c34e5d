import { describe, expect, it } from "vitest";
import { bdosFunction, biosEntry } from "../src/debug/services.js";
import { SymbolTable } from "../src/debug/symbols.js";
import { machineWith } from "./machines.js";

const inSlots = (table: SymbolTable, slots: string, at: number): string | undefined =>
  table.describe({ space: "memory", at }, machineWith({}, slots));
const nameAt = (table: SymbolTable, at: number): string | undefined =>
  table.namesIn(machineWith({})).nameAt(at);

describe("SymbolTable", () => {
  it("knows the BIOS's entries, unless a program has the name", () => {
    const table = new SymbolTable();
    table.add(Object.entries({ cls: 0x4100, _beep: 0x4200 }));
    expect(["chput", "CLS", "beep", "BEEP"].map((name) => table.addressOf(name))).toEqual([
      0xa2, 0x4100, 0x4200, 0xc0,
    ]);
  });

  it("prefers the exact case, and refuses to guess between two others", () => {
    const table = new SymbolTable();
    table.add(Object.entries({ Loop: 1, LOOP: 2, end: 3 }));
    expect(["Loop", "LOOP", "END", "other"].map((name) => table.addressOf(name))).toEqual([
      1,
      2,
      3,
      undefined,
    ]);
    expect(() => table.addressOf("loop")).toThrow(/Loop or LOOP/);
  });

  it("describes addresses near a symbol, and forgets where a symbol used to be", () => {
    const table = new SymbolTable();
    table.add([["loop", 0x1000]]);
    table.add(Object.entries({ loop: 0x4000, alias: 0x4000 }));
    const described = [0x1000, 0x3fff, 0x4000, 0x40ff, 0x4100].map((address) =>
      inSlots(table, "3333", address),
    );
    expect(described).toEqual([undefined, undefined, "loop", "loop+255", undefined]);
    table.clear();
    expect([table.size, nameAt(table, 0x4000)]).toEqual([0, undefined]);
  });

  it("names all of a long C function", () => {
    const table = new SymbolTable();
    table.add([["_main", 0x4100]]);
    expect([0x424f, 0x5100].map((at) => inSlots(table, "3333", at))).toEqual(["_main+335", undefined]);
  });

  it("names no code after an equate, and nothing of the system's after the program", () => {
    const table = new SymbolTable();
    table.add([
      ["SIZE", 0x4000, { constant: true }],
      ["LIMIT", 0x4020, { constant: true }],
    ]);
    table.add(Object.entries({ ENASLT: 0x24, WIDTH: 0xa2, com: 0x100, header: 0x4000, H_KEYI: 0xfd9a }));
    const addresses = [0x30, 0xa2, 0x104, 0x4000, 0x4021, 0xfd9a, 0xfd9f];
    const described = (slots: string): string =>
      addresses.map((address) => inSlots(table, slots, address)).join();
    expect(described("0133")).toBe("CALLF,CHPUT,,header,header+33,H_KEYI,");
    expect(described("0033")).toBe("CALLF,CHPUT,,,,H_KEYI,");
    expect(described("3333")).toBe(",WIDTH,com+4,header,header+33,H_KEYI,");
    expect([nameAt(table, 0x4000), table.addressOf("limit")]).toEqual(["header", 0x4020]);
  });

  it("does not take an offset in a bank for an address", () => {
    const table = new SymbolTable();
    table.add([["init", 0x10, { bank: 3, inBank: true }]]);
    expect(nameAt(table, 0x10)).toBeUndefined();
    expect(() => table.addressOf("INIT")).toThrow(/0010h bytes into bank 3/);
  });
});

it("names the first and last service of each run", () => {
  const bios = { 0: "CHKRAM", 40: "GETYPR", 56: "KEYINT", 98: "CHGCLR", 141: "GRPPRT", 162: "CHPUT" };
  for (const [address, name] of Object.entries(bios)) expect(biosEntry(Number(address))).toBe(name);
  expect([0xb7, 0xde, 0xf9, 0x123, 0x14a, 0x159, 0x177, 0x189, 0xa3].map(biosEntry).join()).toBe(
    "BREAKX,GTPDL,PUTQ,NSETCX,ISFLIO,CALBAS,NWRVRM,PCMREC,",
  );
  expect([9, 0x0e, 0x1b, 0x24, 0x28, 0x31, 0x4f, 0x5d, 0x6c, 0x70, 0x25].map(bdosFunction).join()).toBe(
    "_STROUT,_SELDSK,_ALLOC,_SETRND,_WRZER,_DPARM,_MOVE,_CHKCHR,_SENV,_REDIR,",
  );
});
