import { RetroError } from "@retro/core";
import { KEY_CODES } from "./key-codes.js";
import type { Pointing } from "./mouse.js";

const MOUSE_BUTTONS = ["left", "right", "middle"];

/** A `live` press is a person's: as on a real keyboard, it is made whether or not the BIOS has room for it. */
export type Press = { down: boolean; live?: boolean; pauseMs: number } & (
  | {
      type: "key";
      code: number;
      /** Version 1 states have keys without it, which must reach DOSBox as they did then. */
      name?: string | undefined;
      /** The person's Scroll, Num and Caps Lock, as bits 0 to 2. */
      locks?: number | undefined;
      /** It is also for a program that takes the keyboard's interrupt and never reads the BIOS's buffer. */
      raw?: boolean | undefined;
    }
  | { type: "button"; button: number }
);

/** `pauseMs` is the emulated time before the next event. */
export type InputEvent =
  | Press
  | ({ pauseMs: number } & (
      | ({ type: "point" } & Pointing)
      | { type: "motion"; x: number; y: number; relative: boolean }
      | { type: "pause-key"; withCtrl: boolean }
    ));

export const isPress = (event: InputEvent): event is Press => event.type === "key" || event.type === "button";

/** The same for a press and its release. No key has a code as low as a button's. */
export const idOf = (press: Press): number => (press.type === "key" ? press.code : press.button);

export function keyEvent(name: string, down: boolean, pauseMs: number): Press & { type: "key" } {
  const code = KEY_CODES.get(name);
  if (code === undefined) throw new RetroError("bad-key", "caller", `Unknown key "${name}".`);
  return { type: "key", code, name, down, pauseMs };
}

export function buttonEvent(name: string, down: boolean, pauseMs: number): Press {
  const button = MOUSE_BUTTONS.indexOf(name);
  if (button < 0) throw new RetroError("bad-key", "caller", `Unknown mouse button "${name}".`);
  return { type: "button", button, down, pauseMs };
}
