import { parseSymbols } from "@retro/z80";
import { describe, expect, it } from "vitest";
import { noteMissingBank, parseBankedAddress } from "../src/debug/address.js";
import { listCode } from "../src/debug/listing.js";
import { Memory } from "../src/debug/memory.js";
import { MemoryMap } from "../src/debug/memory-map.js";
import { SymbolTable } from "../src/debug/symbols.js";
import type { Machine } from "../src/guest/machine.js";
import { machineWith, megaRom } from "./machines.js";

function tableOf(...files: string[]): SymbolTable {
  const table = new SymbolTable();
  for (const file of files) table.add(parseSymbols(file).symbols);
  return table;
}

const [SMALL, LARGE] = [machineWith(megaRom(0x2000)), machineWith(megaRom(0x4000, [0, 0, 1, 1]))];
const SDCC =
  "DEF _main 0x4010\nDEF REGISTER 0x6000\nDEF _data 0x8100\nDEF _one 0x16000\nDEF _two 0x46000\nDEF _x 0xC000";

describe("a symbol's bank", () => {
  it.each<[string, string, MemoryMap, number]>([
    ["SDCC", "DEF far 0x5A010", SMALL, 0xa010],
    ["SDCC", "DEF far 0x58010", LARGE, 0x14010],
    ["SDCC, fixed", "DEF far 0xA010\nDEF other 0x58000", SMALL, 0x6010],
    ["asMSX", "00h:4010h init\n05h:8010h far", SMALL, 0xa010],
    ["z88dk", "far = $3A010 ; addr, public", SMALL, 0xe010],
    [
      "z88dk, set up for 8 KB",
      "far = $36010 ; addr, public",
      machineWith({ ...megaRom(0x2000), blank: [7] }),
      0x6010,
    ],
    ["WLA-DX, by its labels", "[labels]\n03:8000 near\n03:a010 far", SMALL, 0xe010],
    ["WLA-DX, by the ROM's size", "[labels]\n00:4000 init\n0c:8010 far", LARGE, 0x18010],
    [
      "WLA-DX, by the ROM's filler",
      "[labels]\n03:8010 far",
      machineWith({ ...megaRom(0x2000), blank: [3] }),
      0xc010,
    ],
    ["sjasmplus's map", "00008010 0000C010 00 far", LARGE, 0xc010],
    ["sjasmplus's pages", "03:2010 far", SMALL, 0xe010],
    ["a long address", "far: equ 0x00058010", SMALL, 0xa010],
  ])("from %s gives its place in the file, and its name back", (_, file, map, offset) => {
    const symbols = tableOf(file);
    const address = parseBankedAddress("far+2", { symbols, map });
    expect([map.fileOffset(address), symbols.describe(address, map)]).toEqual([offset + 2, "far+2"]);
  });

  it("names nothing in another bank, and the same in a mirror", () => {
    const symbols = tableOf(SDCC);
    const named = [
      [0x6003, 1],
      [0x6003, 4],
      [0x6003, 5],
      [0x2003, 4],
      [0x4011, 0],
      [0x4011, 6],
    ].map(([at = 0, segment]) =>
      symbols.describe({ space: "memory", at, slot: { primary: 1 }, segment }, SMALL),
    );
    expect(named).toEqual(["_one+3", "_two+3", undefined, "_two+3", "_main+1", undefined]);
  });

  it("is RAM for a symbol without one, while RAM is selected", () => {
    const [symbols, map] = [tableOf(SDCC), machineWith(megaRom(0x2000), "0133")];
    const address = parseBankedAddress("data", { symbols, map });
    expect([map.isRam(address), symbols.describe(address, map), SMALL.fileOffset(address)]).toEqual([
      true,
      "_data",
      0x4100,
    ]);
  });

  it("moves on with an offset past its end", () => {
    expect(parseBankedAddress("two+0x2001", { symbols: tableOf(SDCC), map: SMALL })).toMatchObject({
      at: 0x8001,
      segment: 5,
    });
  });

  it("comes from one of sjasmplus's files, and its address from the other", () => {
    const files = ["far: EQU 0x0000A010", "05:0010 far"];
    for (const symbols of [tableOf(...files), tableOf(...[...files].reverse())])
      expect(symbols.placeOf("far", SMALL)).toEqual({
        space: "memory",
        at: 0xa010,
        slot: { primary: 1 },
        segment: 5,
      });
  });

  it("means a segment of the memory mapper only where a plain program could not have it", () => {
    const map = machineWith({});
    const segmentOf = (file: string): unknown => tableOf(file).placeOf("far", map)?.segment;
    const files = [
      "DEF far 0x58000",
      "[labels]\n00:4000 init\n01:8000 far",
      "[labels]\n04:8000 near\n05:8000 far",
    ];
    expect(files.map(segmentOf)).toEqual([5, undefined, 5]);
  });

  it("is the cartridge's, also where its mapper's layout is not known", () => {
    const [symbols, map] = [tableOf(SDCC), machineWith({ ...megaRom(0), segments: [0, 0, 0, 4] })];
    expect(symbols.placeOf("two", map)).toMatchObject({ slot: { primary: 1 }, segment: 4 });
    expect(symbols.describe({ space: "memory", at: 0x6001 }, map)).toBe("_two+1");
  });

  it("is not made up for a file without any", () => {
    const scope = { symbols: tableOf("one equ 6000h\ntwo equ 6000h"), map: SMALL };
    const address = parseBankedAddress("two", scope);
    expect([address.segment, scope.symbols.describe(address, SMALL)]).toEqual([undefined, undefined]);
    expect(noteMissingBank("two", address, scope)).toMatch(/gives two no bank/);
    expect(noteMissingBank("6000", address, scope)).toBeUndefined();
  });

  it("cannot be told through an agent, which reads with a note and does not write", async () => {
    const machine = { size: async () => 0x10000, read: async () => Buffer.of(7) } as unknown as Machine;
    const memory = new Memory(machine, tableOf(SDCC));
    expect(await memory.read({ address: "x" }, 1)).toEqual({ address: "C000", data: Buffer.of(7) });
    expect(await memory.read({ address: "two" }, 1)).toMatchObject({
      address: "6000",
      note: expect.stringContaining("in a bank"),
    });
    await expect(memory.write({ address: "two" }, Buffer.of(1), false)).rejects.toThrow(
      /give the address 6000/,
    );
  });

  it("names an operand only where no other bank could be meant", () => {
    const texts = (origin: number, map = SMALL): string[] =>
      listCode(Buffer.from("cd0060210081", "hex"), origin, 2, {
        symbols: tableOf(SDCC.replace(/.*REGISTER.*/, "")),
        map,
      }).map(({ text }) => text);
    expect(texts(0x4010)).toEqual(["call 0x6000", "ld hl,_data"]);
    expect(texts(0x6010)[0]).toBe("call _one");
    expect(texts(0x6010, MemoryMap.UNKNOWN)[0]).toBe("call 0x6000");
  });
});
