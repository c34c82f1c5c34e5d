import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findBasicError, findBreak, programLines } from "../src/basic.js";

describe("programLines", () => {
  it("reads the same program however it was saved", () => {
    const program = fc
      .uniqueArray(fc.nat(65529), { minLength: 1 })
      .map((all) => all.map((number) => ({ number, text: `${number} CLS` })));
    const separator = fc.constantFrom("\n", "\r\n", "\r", " \n\n\t");
    fc.assert(
      fc.property(program, separator, (lines, between) => {
        const text = lines.map((line) => line.text.replace(" ", "\t")).join(between);
        expect(programLines(`\uFEFF${text}\x1a\0\0`)).toEqual(lines);
      }),
      SEEDED,
    );
  });

  it("takes a line of 254 characters", () => {
    expect(programLines("1 '".padEnd(254, "x"))[0]?.text).toHaveLength(254);
  });

  it.each([
    ["10 CLS\n\nRUN", /Line 3 .*no line number/],
    [" \n", /no lines/],
    ["65530 END", /above 65529/],
    ["10 CLS\n010 END", /Line 2 .*same number as line 1/],
    ["1 '".padEnd(255, "x"), /255 characters/],
  ])("refuses text %#", (text, message) => expect(() => programLines(text)).toThrow(message));
});

describe("findBasicError", () => {
  it.each([
    [["RUN", "  Syntax error in 20", "Ok"], { message: "Syntax error", line: 20 }],
    [["Disk offline", "Ok"], { message: "Disk offline" }],
    [["SCORE 5Overflow in 30", "Ok"], { message: "Overflow", line: 30 }],
    [["Overflow in 1", "Ok", "FIELD overflow in 2", "Ok"], { message: "FIELD overflow", line: 2 }],
    [['10 PRINT "Syntax error in 20"', "Ok"], undefined],
    [["10 REM Overflow", "Ok"], undefined],
    [["No Overflow in 5", "tries"], undefined],
    [["Break in 20", "Ok"], undefined],
  ])("reads %j", (rows, error) => expect(findBasicError(rows)).toEqual(error));

  it("finds a message wrapped at any column", () => {
    fc.assert(
      fc.property(fc.integer({ min: 15, max: 40 }), fc.nat(65529), (width, line) => {
        const rows = `String formula too complex in ${line}`.match(new RegExp(`.{1,${width}}`, "g")) ?? [];
        const found = findBasicError(["RUN", ...rows.map((row) => row.trimEnd()), "Ok"]);
        expect(found).toEqual({ message: "String formula too complex", line });
      }),
      SEEDED,
    );
  });
});

it("reports a break apart from errors", () => {
  expect([["^C", "Break in 20", "Ok"], ["Break"], ["Breakout"]].map(findBreak)).toEqual([
    { line: 20 },
    {},
    undefined,
  ]);
});
