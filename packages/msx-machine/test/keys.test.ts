import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseChord, parseInput } from "../src/guest/keys.js";
import { formatSlot, parseSlot } from "../src/guest/slots.js";

const places = (text: string, charset: "international" | "japanese" = "international"): number[][] =>
  parseChord(text, charset).map(({ row, mask }) => [row, mask]);

test.each([
  ["ret", [[7, 0x80]]],
  ["Enter", [[7, 0x80]]],
  [" ", [[8, 0x01]]],
  ["cursor_left", [[8, 0x10]]],
  ["kp_plus", [[9, 0x02]]],
  ["a", [[2, 0x40]]],
])("%j is found on the matrix", (text, expected) => {
  expect(places(text)).toEqual(expected);
});

test("chords can be written in the usual ways", () => {
  for (const text of ["ctrl-stop", "Ctrl + Stop", "CTRL_STOP", "control stop", "BREAK"])
    expect(places(text)).toEqual(places("CTRL+STOP"));
  expect(places("F6")).toEqual(places("SHIFT+F1"));
});

test("signs follow the layout", () => {
  expect(places("[")).toEqual([[1, 0x20]]);
  expect(places("[", "japanese")).toEqual([[1, 0x40]]);
});

test("each joystick has its own switches", () => {
  expect(parseInput(["joy_left", "FIRE", "JOY2_B", "joystick2 up"], "international")).toEqual({
    keys: [],
    joysticks: [0x14, 0x21],
  });
});

test("any text is either input or refused as the caller's mistake", () => {
  const word = fc.oneof(fc.string(), fc.constantFrom("JOY", "JOY2_", "+", "CTRL", "FIRE", "constructor"));
  fc.assert(
    fc.property(fc.array(word, { maxLength: 3 }), (words) => {
      try {
        for (const { row } of parseInput([words.join("")], "japanese").keys) expect(row).toBeLessThan(11);
      } catch (error) {
        expect(error).toMatchObject({ code: "bad-key" });
      }
    }),
    SEEDED,
  );
});

test("a printed slot is valid input, and so is the BIOS's slot byte", () => {
  for (let primary = 0; primary < 4; primary++) {
    for (let secondary = 0; secondary < 4; secondary++) {
      expect(parseSlot(formatSlot({ primary, secondary }))).toEqual({ primary, secondary });
      expect(parseSlot(0x80 | (secondary << 2) | primary)).toEqual({ primary, secondary });
    }
  }
  for (const text of ["4", "3-4", "0x90", ""]) expect(() => parseSlot(text)).toThrow("is not a slot");
});
