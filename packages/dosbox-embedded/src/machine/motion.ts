import { type Arrival, type CodeView, Follower, type Opcode, type Place } from "@retro/x86";
import type { Cpu } from "./cpu.js";

/** An `instruction` asks for its interrupt, and an `exception` keeps one from running. A `trap` is the trap flag's. */
export type InterruptCause = "instruction" | "exception" | "trap" | "hardware";

/** A way of running that ends by itself. It is told of every instruction before that runs. */
export interface Motion {
  readonly reason: "entry" | "step";
  /** It has ended where it cannot tell whether the caller goes on. */
  readonly unsure?: boolean;
  /** Whether to stop here, before the instruction at `pc`. */
  hasArrived(pc: number): boolean;
  aboutToRun?(opcode: Opcode): void;
  /** Whether a repeated string instruction is to repeat only once, as on a processor that is stepped. */
  repeatsOnce?(): boolean;
  /** An interrupt is about to be taken. */
  interrupting?(cause: InterruptCause): void;
}

/** One instruction. A hardware interrupt that falls due meanwhile is served unseen. */
export class Step implements Motion {
  readonly reason = "step";
  #resumeAt: { pc: number; sp: number } | undefined;

  constructor(private readonly cpu: Cpu) {}

  hasArrived(pc: number): boolean {
    return !this.#resumeAt || (pc === this.#resumeAt.pc && this.cpu.stackPointer() === this.#resumeAt.sp);
  }

  repeatsOnce(): boolean {
    return !this.#resumeAt;
  }

  interrupting(cause: InterruptCause): void {
    if (cause === "hardware") this.#resumeAt ??= { pc: this.cpu.pc(), sp: this.cpu.stackPointer() };
  }
}

/** With `next`, the address behind the current instruction, it steps over that. Without, it steps out. */
export class FrameRun implements Motion {
  readonly reason = "step";
  readonly #follower: Follower;
  /** Where the CPU stands, if the follower has been told of that. */
  #place: Place | undefined;
  /** Only ordinary instructions have run since the follower last looked, and found the CPU at `#looked`. */
  #isQuiet = false;
  #looked: Place;
  #arrival: Arrival | undefined;
  /** Waits out an interrupt that came just as the CPU had arrived. */
  readonly #lastStep: Step;

  constructor(
    private readonly cpu: Cpu,
    code: CodeView,
    next?: number,
  ) {
    this.#place = this.#looked = cpu.place();
    this.#lastStep = new Step(cpu);
    this.#follower =
      next === undefined ? Follower.out(code, this.#place) : Follower.over(code, this.#place, next);
  }

  get unsure(): boolean {
    return this.#arrival === "unsure";
  }

  hasArrived(pc: number): boolean {
    const isQuiet = this.#isQuiet && this.cpu.stackPointer() <= this.#looked.sp && !this.#follower.awaits(pc);
    this.#place = undefined;
    return !isQuiet && this.#look() && this.#lastStep.hasArrived(pc);
  }

  aboutToRun(opcode: Opcode): void {
    if (this.#arrival) return;
    const { kind } = opcode;
    this.#isQuiet =
      kind === "other" || (kind === "jump" && this.#follower.isDeepInCall(this.#looked.ss, this.#looked.sp));
    if (!this.#isQuiet) this.#follower.aboutToRun(this.#place ?? this.cpu.place(), opcode);
  }

  interrupting(cause: InterruptCause): void {
    if (cause === "instruction") return;
    this.#isQuiet = false;
    if (cause !== "exception" && this.#look()) this.#lastStep.interrupting("hardware");
    else if (!this.#arrival) this.#follower.interrupted(this.cpu.place());
  }

  #look(): boolean {
    this.#place = this.#looked = this.cpu.place();
    this.#arrival ??= this.#follower.reached(this.#place);
    return this.#arrival !== undefined;
  }
}
