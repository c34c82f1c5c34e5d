export const MOUSE_BUTTONS = ["left", "middle", "right"] as const;
export const JOYSTICK_SWITCHES = ["up", "down", "left", "right", "a", "b"] as const;

export type Press =
  /** `code` is the browser's name for the key's position. `locks` has Scroll, Num and Caps Lock as bits 0 to 2. */
  | { type: "key"; code: string; down: boolean; locks?: number | undefined }
  | { type: "button"; code: (typeof MOUSE_BUTTONS)[number]; down: boolean }
  | { type: "joystick"; code: (typeof JOYSTICK_SWITCHES)[number]; down: boolean };

/** What a person does. `point` goes to a place, from 0 to 0x7FFF across the screen, and `move` by a distance. */
export type Gesture = Press | { type: "point" | "move"; x: number; y: number };

export interface LiveFrame {
  /** Differs whenever the picture does. */
  tag: string;
  /** Left out if the tag is the one that was given. */
  png?: Buffer | undefined;
}

export interface Controls {
  mouse: boolean;
  joystick: boolean;
  /** Tells a person where to find the keys that their keyboard has not. */
  legend?: string | undefined;
}

/** The machine for a person who watches and plays. */
export interface Live {
  readonly controls: Controls;
  /** The display, cheaply enough to ask for it many times a second, running or not. */
  frame(knownTag?: string): Promise<LiveFrame>;
  /** Ignores what the machine has no control for. It may refuse a press as `busy`, but never a release. */
  perform(gesture: Gesture): Promise<void>;
  /** Whether a press counts on a stopped CPU too, as one does that decides what later keys mean. */
  countsAtRest?(press: Press): boolean;
  /** Keeps a machine that would hurry at its real speed, until the returned function is called. */
  watch?(): () => void;
}
