import type { Registers } from "@retro/x86";
import type { MachineView } from "../../cpu.js";
import type { Backend, Halt, Point, VideoCard } from "../backend.js";

/** What must stop a free run. */
export interface Traps {
  /** Linear addresses of instructions. */
  addresses: ReadonlySet<number>;
  /** Interrupts whose handlers' first instructions count too. */
  vectors: ReadonlySet<number>;
  watches: readonly Point[];
}

/**
 * How a step or a run ended. Undefined is nothing of note: a trap, a wanted halt, or the dialect's own
 * business. `breakpoint` is a stop that nobody here asked for.
 */
export type StubEvent = Halt | undefined;

type Facts =
  "name" | "description" | "capabilities" | "warnings" | "program" | "firstHalt" | "drive" | "readOutput";

/** The primitives of a plain GDB stub, with its faults hidden. Every call finds and leaves the CPU stopped. */
export interface Dialect extends MachineView, Pick<Backend, Facts> {
  readonly states?: Backend["states"];
  readonly serial?: Backend["serial"];

  writeRegisters(registers: Registers): Promise<void>;
  writeMemory(address: number, data: Buffer): Promise<void>;
  /** Throws if the point cannot be honoured. */
  checkPoint(point: Point): Promise<void>;
  canBreakAt(address: number): boolean;
  /** Whether code here is an emulated service, which `step` should run whole. */
  isService(address: number): boolean;
  step(watches: readonly Point[]): Promise<StubEvent>;
  /** Runs until a trap or `halt`. No trap may be on the first instruction. */
  go(traps: Traps, halt: AbortSignal): Promise<StubEvent>;
  screenshot(): Promise<Buffer>;
  /** Unlike all else, called while the CPU runs: for protected mode, if `screenshot` cannot serve that. */
  liveScreenshot?(): Promise<Buffer>;
  readVideoCard?(): Promise<VideoCard | undefined>;
  /** Undoes every change and lets go. */
  detach(): Promise<void>;
}
