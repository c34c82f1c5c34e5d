import type { Recording } from "./backends/backend.js";
import { namedStates } from "./named-states.js";

export interface ShelvedRecording {
  /** The program, and where it was loaded. */
  owner: string;
  /** Each instruction's length, by its linear address, ascending. */
  lengths: Map<number, number>;
  calls: Recording["calls"];
}

/** What outlasts a machine, so that two launches can be compared or one can go on from another. */
export class Shelf {
  readonly states = namedStates();
  readonly recordings = new Map<string, ShelvedRecording>();
}
