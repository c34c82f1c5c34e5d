// An agent cannot close a switch of the matrix, so it leaves what the BIOS's keyboard scan would leave.

import { RetroError } from "@retro/core";
import type { Chord } from "../guest/keys.js";

export type KeyEffect = { code: number } | { stopFlag: number } | { functionKey: number };

const CODES = new Map(
  Object.entries({
    BS: 0x08,
    TAB: 0x09,
    HOME: 0x0b,
    "SHIFT+HOME": 0x0c,
    RET: 0x0d,
    INS: 0x12,
    SELECT: 0x18,
    ESC: 0x1b,
    RIGHT: 0x1c,
    LEFT: 0x1d,
    UP: 0x1e,
    DOWN: 0x1f,
    SPACE: 0x20,
    DEL: 0x7f,
  }),
);
export const CTRL_STOP = 3;
const STOP_FLAGS = new Map([
  ["CTRL+STOP", CTRL_STOP],
  ["STOP", 4],
]);
const MODIFIERS = ["SHIFT", "CTRL"];

export function effectOf(chord: Chord): KeyEffect {
  const names = chord.map(({ name }) => name);
  const ordered = [
    ...MODIFIERS.filter((name) => names.includes(name)),
    ...names.filter((name) => !MODIFIERS.includes(name)),
  ];
  const name = ordered.join("+");
  const stopFlag = STOP_FLAGS.get(name);
  if (stopFlag) return { stopFlag };
  const [, shift, number] = /^(SHIFT\+)?F([1-5])$/.exec(name) ?? [];
  if (number) return { functionKey: Number(number) - 1 + (shift ? 5 : 0) };
  const code = CODES.get(name) ?? characterOf(name);
  if (code !== undefined) return { code };
  throw new RetroError(
    "bad-key",
    "caller",
    `An agent cannot press ${name}: it feeds the BIOS's key buffer, not the matrix. Type the character instead.`,
  );
}

function characterOf(name: string): number | undefined {
  const [, modifier, letter] = /^(?:(SHIFT|CTRL)\+)?([A-Z])$/.exec(name) ?? [];
  if (letter)
    return (modifier ? letter : letter.toLowerCase()).charCodeAt(0) & (modifier === "CTRL" ? 0x1f : 0xff);
  return /^(?:KP)?([!-~])$/.exec(name)?.[1]?.charCodeAt(0);
}
