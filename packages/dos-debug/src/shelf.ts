import { DebugWindow } from "@retro/debug-window";
import type { Recordings, Remembered } from "@retro/debugger";
import type { Dos } from "./model.js";
import { namedStates } from "./named-states.js";

/** What outlasts a machine, so that two launches can be compared or one can go on from another. */
export class Shelf {
  readonly states = namedStates();
  readonly recordings: Recordings<Dos> = new Map();
  readonly window = new DebugWindow();
  /** The last machine's. */
  breakpoints: Remembered<Dos>[] = [];
}
