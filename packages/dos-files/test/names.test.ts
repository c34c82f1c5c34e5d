import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { assignShortNames, encodeDosText, parseDosPath } from "../src/index.js";

const VALID = /^[\w!#$%&'()@^`{}~-]{1,8}(\.[\w!#$%&'()@^`{}~-]{1,3})?$/;
const asAscii = (name: string): string =>
  encodeDosText(name)
    .toString("latin1")
    .replace(/[\x80-\xff]/g, "_");

it.each([
  ["game.exe", "GAME.EXE"],
  ["Makefile", "MAKEFILE"],
  ["My Game.exe", "MYGAME~1.EXE"],
  ["index.html", "INDEX~1.HTM"],
  ["a.tar.gz", "ATAR~1.GZ"],
  ["a+b.c", "A_B~1.C"],
  ["end.", "END~1"],
  ["café.txt", "CAFÉ.TXT"],
  ["cafe\u0301.txt", "CAFÉ.TXT"],
  ["café noir.txt", "CAFENO~1.TXT"],
  ["são.txt", "SAO~1.TXT"],
  ["maß.txt", "MAß.TXT"],
  ["日本😀.com", "___~1.COM"],
  [" .txt", "_~1.TXT"],
  ["con", "CON~1"],
  ["Aux.c", "AUX~1.C"],
  ["com1.exe", "COM1~1.EXE"],
  ["config.sys", "CONFIG.SYS"],
])("names %j %s", (name, short) => {
  expect(assignShortNames([name]).get(name)).toBe(short);
});

it("numbers round the names that are taken, and shortens the stem from ten on", () => {
  const levels = [..."abcdefghi"].map((letter) => `level map ${letter}`);
  const names = assignShortNames([...levels, "levelm~1", "a.txt", "A.TXT"]);
  expect(["levelm~1", "level map a", "level map i", "A.TXT", "a.txt"].map((name) => names.get(name))).toEqual(
    ["LEVELM~1", "LEVELM~2", "LEVEL~10", "A.TXT", "A~1.TXT"],
  );
});

it("gives valid, distinct names in any order, and keeps those that fit", () => {
  const unit = fc.constantFrom(..."aA1~. éß+", "~1", "con", "longname");
  const name = fc.oneof(
    fc.string({ unit, minLength: 1, maxLength: 4 }),
    fc.string({ unit: "binary", minLength: 1 }),
  );
  fc.assert(
    fc.property(fc.uniqueArray(name, { maxLength: 40, size: "max" }), (names) => {
      const assigned = assignShortNames(names);
      const shorts = [...assigned.values()];
      expect(new Set(shorts).size).toBe(names.length);
      expect(shorts.filter((short) => !VALID.test(asAscii(short)) || /[a-z]|^CON(\.|$)/.test(short))).toEqual(
        [],
      );
      expect(assignShortNames(names.toReversed())).toEqual(assigned);
      for (const fitting of names.filter((name) => VALID.test(name) && !/^con(\.|$)/i.test(name))) {
        const spellings = names.filter((name) => name.toLowerCase() === fitting.toLowerCase());
        expect(spellings.map((name) => assigned.get(name))).toContain(fitting.toUpperCase());
      }
    }),
    SEEDED,
  );
});

it.each(["DATA\\SAVE.DAT", "c:/data/save.dat", " C:data\\\\save.dat\r\n", ".\\Data/./Save.dat"])(
  "reads the path %j",
  (text) => {
    expect(parseDosPath(text)).toBe("DATA\\SAVE.DAT");
  },
);

it.each([
  "",
  "C:\\",
  "D:\\A",
  "..\\A",
  "A\\..\\B",
  "*.*",
  "long name.txt",
  "A.HTML",
  "nul.txt",
  "CON\\A",
  "ã",
])("refuses the path %j", (text) => {
  expect(() => parseDosPath(text)).toThrow(expect.objectContaining({ code: "bad-path" }));
});
