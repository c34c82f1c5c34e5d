import type { RunState } from "@retro/debugger";
import type { InputQueue, LiveFrame } from "../backends/backend.js";
import type { StopReport } from "../model.js";

/** What a window needs of the machine that it shows. */
export interface WatchedMachine {
  program: string;
  input: InputQueue;
  frame(knownTag?: string): Promise<LiveFrame>;
  state(): RunState;
  /** Looking must not count as the client's having been told of a stop. */
  peek(): Promise<StopReport>;
  pause(): Promise<void>;
  resume(): Promise<void>;
}
