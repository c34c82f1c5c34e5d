import { readFileSync } from "node:fs";
import { hex } from "@retro/core";
import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseSymbols } from "../src/index.js";

const fixture = (name: string) => readFileSync(new URL(`fixtures/symbols/${name}`, import.meta.url), "utf8");
const ASSEMBLED = { CHPUT: 0xa2, a_rather_long_label: 0xc00b, loop: 0xc002, start: 0xc000 };
const LINKED = { _main: 0x4018, _counter: 0xc000 };

describe("parseSymbols", () => {
  const CONSTANT = { constant: true };
  it.each<[string, string, unknown[]]>([
    ["pasmo", "VAR_A% EQU 0C038H", [["VAR_A%", 0xc038]]],
    [
      "list",
      "VAR_A% #C038 B0\nb #4000 B12 L",
      [
        ["VAR_A%", 0xc038, { bank: 0 }],
        ["b", 0x4000, { bank: 12 }],
      ],
    ],
    [
      "asmsx",
      "; global and local labels\nC000h FACE\n03h:8010h START@@loop",
      [
        ["FACE", 0xc000],
        ["START@@loop", 0x8010, { bank: 3 }],
      ],
    ],
    ["sdcc-noi", "DEF C$a.c$3$0_0$2 0x20A\nDEF _far 0x24000\nLOAD a.ihx", [["_far", 0x4000, { bank: 2 }]]],
    [
      "zma",
      "INIT equ 04010h\nINIT:LOOP equ 04013h\n@REPEAT0:I equ 00h",
      [
        ["INIT", 0x4010],
        ["INIT:LOOP", 0x4013],
        ["@REPEAT0:I", 0],
      ],
    ],
    [
      "z88dk",
      "main = $4010 ; addr, public, , a, code, a.c:3\n__C_LINE_3 = $4010 ; addr, local\nfar = $38000 ; addr, local\nheap = $FFFFFFFFFFFFFFFF ; const, local\nsize = $12345 ; const, public",
      [
        ["main", 0x4010],
        ["far", 0x8000, { bank: 3, usualBankBytes: 0x4000 }],
        ["heap", 0xffffffff, CONSTANT],
        ["size", 0x12345, CONSTANT],
      ],
    ],
    ["hitech", "_main 4010 0", [["_main", 0x4010]]],
    [
      "hitech",
      "_main 4010 0\n__Hbss c020 0\n%locals\nmain.obj\ni stk -2\np reg 1\n_own 4020 0",
      [
        ["_main", 0x4010],
        ["__Hbss", 0xc020, CONSTANT],
        ["_own", 0x4020],
      ],
    ],
    [
      "hitech-map",
      "TOTAL Name Link\n   Symbol Table\n\n_main  text 4010  used (abs) 0001\nbare        C000",
      [
        ["_main", 0x4010],
        ["used", 1, CONSTANT],
        ["bare", 0xc000],
      ],
    ],
    [
      "address-list",
      "4010 _main\nC000 face\tC002 _b",
      [
        ["_main", 0x4010],
        ["face", 0xc000],
        ["_b", 0xc002],
      ],
    ],
    [
      "vasm",
      'Sections:\n00: "seg4000" (4000-4020)\n00:4000 3E00 1: Main: ld a,0\nSymbols by name:\nCHPUT  E:00A2\nMain  A:4000\nSymbols by value:\n00A2 CHPUT\n4000 Main',
      [
        ["CHPUT", 0xa2, CONSTANT],
        ["Main", 0x4000],
      ],
    ],
    [
      "wla-dx",
      "[information]\nversion 3\n[labels]\n1a:8010 init\n[definitions]\n00000008 _sizeof_init\n[rom checksum]\n12345678",
      [
        ["init", 0x8010, { bank: 26 }],
        ["_sizeof_init", 8, CONSTANT],
      ],
    ],
    ["wla-dx", "; this file was created with wlalink\n10:0100 start", [["start", 0x100, { bank: 16 }]]],
    [
      "wla-dx",
      "[labels]\n03:8010 far\n[sections]\n00000000 00:0000 4000 00000010 head\n0000c010 03:0010 8010 00000004 code",
      [["far", 0x8010, { bank: 3, bankBytes: 0x4000 }]],
    ],
    [
      "sjasmplus-sld",
      [
        "|SLD.data.version|1",
        "||K|KEYWORDS|WPMEM",
        "a.asm|1||0|-1|-1|Z|pages.size:8192,pages.count:32,slots.count:8",
        "a.asm|2||0|-1|3|D|LIVES",
        "a.asm|2||0|-1|3|L|,LIVES,,+equ,+used",
        "a.asm|3||0|5|32768|L|game,,,+module",
        "a.asm|4||0|5|32770|F|game.draw.loop",
        "a.asm|4||0|5|32770|L|game,draw,loop,+used",
        "a.asm|5||0|5|32770|T|",
      ].join("\n"),
      [
        ["LIVES", 3, CONSTANT],
        ["game.draw.loop", 0x8002, { bank: 5, bankBytes: 0x2000 }],
      ],
    ],
    ["sjasmplus-sld", "|SLD.data.version|0\na.asm|4||0|5|32770|F|draw", [["draw", 0x8002]]],
    [
      "sjasmplus-labels",
      ":4010 init\n:4013 init.loop",
      [
        ["init", 0x4010],
        ["init.loop", 0x4013],
      ],
    ],
    [
      "sjasmplus-labels",
      "00:0100 start\n00:C000 data",
      [
        ["start", 0x100],
        ["data", 0xc000],
      ],
    ],
    [
      "sjasmplus-cspect",
      "00008010 0000C010 00 INIT@LOOP\n00000003 00000003 01 LIVES",
      [
        ["INIT@LOOP", 0x8010, { bank: 6, bankBytes: 0x2000 }],
        ["LIVES", 3, CONSTANT],
      ],
    ],
    [
      "sjasmplus-listing",
      "1 4010 C9 init: ret\n\nValue    Label\n------ - ---\n0x4010 X init\n0x4011   X",
      [
        ["init", 0x4010],
        ["X", 0x4011],
      ],
    ],
  ])("reads the %s form %j", (format, text, symbols) => {
    for (const saved of [text, `${text.replaceAll("\n", "\r\n")}\r\n`])
      expect(parseSymbols(saved)).toEqual({ format, symbols });
  });

  it("keeps the page and offset of sjasmplus's paged list, and says that they are no addresses", () => {
    expect(parseSymbols("12:0010 init")).toMatchObject({
      symbols: [["init", 0x10, { bank: 12, inBank: true }]],
      note: expect.stringContaining("no address"),
    });
  });

  it.each([
    ["a: equ $10\n\nb: equ", /^1 line was not understood.*Line 3/],
    ["Made by my tool\na equ 16\nb equ 0100", /^2 lines.*Line 1.*Line 3.*octal/],
    ["a 0x10\nb 49152", /Line 2.*hex/],
    ["DEF a 0x10\nDEF _b", /Line 2/],
    ["Symbols by name:\na A:0010\nb 00:0004", /Line 3.*offset/],
  ])("loses only the bad lines of %j", (text, note) => {
    const file = parseSymbols(text);
    expect(file.symbols).toEqual([["a", 0x10]]);
    expect(file.note).toMatch(note);
  });

  it.each([
    ["z80asm.sym", "z80asm", ASSEMBLED],
    ["pasmo.sym", "pasmo", ASSEMBLED],
    ["sdcc.noi", "sdcc-noi", { ...LINKED, _a_function_with_a_name_longer_than_32_characters: 0x4015 }],
    ["sdcc.map", "sdcc-map", { ...LINKED, _a_function_with_a_name_longer_t: 0x4015 }],
    ["sdas.sym", "sdcc-sym", { CHPUT: 0xa2, start: 0xc000, loop: 0xc002 }],
  ])("reads %s, also as Windows saves it", (name, format, symbols) => {
    for (const text of [fixture(name), `\uFEFF${fixture(name).replaceAll("\n", "\r\n")}\x1a`]) {
      const file = parseSymbols(text);
      expect([file.format, Object.fromEntries(file.symbols)]).toEqual([format, symbols]);
    }
  });

  it("refuses SDCC's offsets from before linking", () => {
    expect(() => parseSymbols(fixture("sdcc.sym"))).toThrow(/Line \d+.*not an address.*\.noi or \.map/);
  });

  it("reads back any symbols in each one-line form", () => {
    const forms: [string, (name: string, value: number) => string][] = [
      ["sjasm", (name, value) => `${name}: equ ${hex(value, 8)}h`],
      ["sjasmplus", (name, value) => `${name}: EQU 0x${hex(value, 8)}`],
      ["equ", (name, value) => `${name} = ${value} ; decimal`],
      ["list", (name, value) => `${name}\t${hex(value, 4)}`],
    ];
    const symbol = fc.tuple(fc.stringMatching(/^[a-zA-Z_@][\w.]{0,12}$/), fc.nat(0xffff));
    fc.assert(
      fc.property(
        fc.array(symbol, { minLength: 1 }),
        fc.constantFrom(...forms),
        (symbols, [format, write]) => {
          expect(parseSymbols(symbols.map((pair) => write(...pair)).join("\n"))).toEqual({ format, symbols });
        },
      ),
      SEEDED,
    );
  });

  it.each([
    ["a 256\nb 49152", /Line 1.*decimal/],
    ["a equ 0100", /Line 1.*octal/],
    ["main = $0000 ; addr, public", /before linking/],
    [`${"Some words of prose.\n".repeat(6)}a bad`, /Line 1/],
    ["; nothing\n", /no symbols/],
  ])("refuses %j", (text, message) => expect(() => parseSymbols(text)).toThrow(message));
});
