import { badArgument } from "@retro/core";
import { QmpFields } from "@retro/qmp";
import type { StopReport } from "../model.js";

const BUTTONS = ["left", "middle", "right"] as const;
const TYPES = ["look", "pause", "continue", "key", "button", "point", "move", "release"] as const;
const ABSOLUTE_RANGE = 0x7fff;

/** What a person does to the keyboard and mouse. */
export type Gesture =
  /** `code` is the browser's name for the key's position. `locks` has Scroll, Num and Caps Lock as bits 0 to 2. */
  | { type: "key"; code: string; down: boolean; locks?: number | undefined }
  | { type: "button"; button: (typeof BUTTONS)[number]; down: boolean }
  /** `point` goes to a place, from 0 to 0x7FFF across the screen. `move` goes by a distance. */
  | { type: "point" | "move"; x: number; y: number }
  /** Lets go of everything. */
  | { type: "release" };

/** `look` asks for one update, which comes when there is something new. So a slow page gets fewer, and none pile up. */
export type PageMessage = Gesture | { type: "look" } | { type: "pause" } | { type: "continue" };

export type ServerMessage =
  /** Only what has changed. `png` is in base 64, and `blank` says why there is no picture. */
  | { type: "update"; program: string; stop?: StopReport; png?: string; blank?: string }
  | { type: "notice"; text: string };

export function parsePageMessage(text: string): PageMessage {
  const fields = new QmpFields(JSON.parse(text), "caller");
  const type = fields.choice("type", TYPES);
  if (type === "key") {
    const locks = fields.has("locks") ? fields.integer("locks") : undefined;
    return { type, code: fields.text("code"), down: fields.flag("down"), locks };
  }
  if (type === "button") return { type, button: fields.choice("button", BUTTONS), down: fields.flag("down") };
  if (type !== "point" && type !== "move") return { type };
  const [x, y] = [fields.integer("x"), fields.integer("y")];
  const least = type === "point" ? 0 : -ABSOLUTE_RANGE;
  if (Math.min(x, y) < least || Math.max(x, y) > ABSOLUTE_RANGE) throw badArgument("x or y is out of range.");
  return { type, x, y };
}
