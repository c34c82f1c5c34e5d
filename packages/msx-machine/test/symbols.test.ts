import { describe, expect, it } from "vitest";
import { bdosFunction, biosEntry } from "../src/debug/services.js";
import { SymbolTable } from "../src/debug/symbols.js";

describe("SymbolTable", () => {
  it("knows the BIOS's entries, unless a program has the name", () => {
    const table = new SymbolTable();
    table.add([["cls", 0x4100]]);
    expect(["chput", "CLS"].map((name) => table.addressOf(name))).toEqual([0xa2, 0x4100]);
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
      table.describe(address, { biosVisible: false }),
    );
    expect(described).toEqual([undefined, undefined, "loop", "loop+255", undefined]);
    table.clear();
    expect([table.size, table.nameAt(0x4000)]).toEqual([0, undefined]);
  });

  it("names no code after an equate, and nothing of the system's after the program", () => {
    const table = new SymbolTable();
    table.add([
      ["SIZE", 0x4000, { constant: true }],
      ["LIMIT", 0x4020, { constant: true }],
    ]);
    table.add(Object.entries({ ENASLT: 0x24, WIDTH: 0xa2, com: 0x100, header: 0x4000, H_KEYI: 0xfd9a }));
    const addresses = [0x30, 0xa2, 0x104, 0x4000, 0x4021, 0xfd9a, 0xfd9f];
    const described = (biosVisible: boolean, systemPages: number[]): string =>
      addresses.map((address) => table.describe(address, { biosVisible, systemPages })).join();
    expect(described(true, [0])).toBe("CALLF,CHPUT,,header,header+33,H_KEYI,");
    expect(described(true, [0, 1])).toBe("CALLF,CHPUT,,,,H_KEYI,");
    expect(described(false, [])).toBe(",WIDTH,com+4,header,header+33,H_KEYI,");
    expect([table.nameAt(0x4000), table.addressOf("limit")]).toEqual(["header", 0x4020]);
  });

  it("does not take an offset in a bank for an address", () => {
    const table = new SymbolTable();
    table.add([["init", 0x10, { bank: 3, inBank: true }]]);
    expect(table.nameAt(0x10)).toBeUndefined();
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
