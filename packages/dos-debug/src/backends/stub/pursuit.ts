import { classify, Follower, isOverlayCall, OVERLAY_INTERRUPT, type Place } from "@retro/x86";
import {
  type CpuState,
  END_OF_CONVENTIONAL_MEMORY,
  type MachineView,
  pcOf,
  stackPointerOf,
} from "../../cpu.js";
import { codeAt } from "../../disassembly.js";
import type { Halt } from "../backend.js";
import { handlerOf, isStandardInterrupt } from "./interrupts.js";
import { LazyCode } from "./lazy-code.js";
import { Survey } from "./survey.js";
import { behind, type Goal, type Position, Trail } from "./trail.js";

/** How often an overlay call, or a change to another stack at one place, is followed step by step. */
const MAX_DETOURS = 8;
const INTERRUPT_FRAME = 6;
const FAR_ADDRESS = 4;

/** The moves that a pursuit is made of. */
export interface Mover extends Pick<MachineView, "readMemory"> {
  position(): Promise<Position>;
  step(position: Position): Promise<Halt>;
  runTo(goal: Goal): Promise<Halt>;
  /** Whether a point or a pause ends the motion here. */
  stopAt(position: Position): Promise<Halt | undefined>;
  canBreakAt(address: number): boolean;
  isService(address: number): boolean;
}

/**
 * One step over or out on a plain stub. The `Follower` says where it ends, and must see each instruction
 * that could matter. So those are stepped, and the rest runs freely: calls that the `Survey` finds plain,
 * and loops that the `Trail` has been round.
 */
export class Pursuit {
  readonly #survey: Survey;
  /** By the depth of calls. */
  readonly #trails: Trail[] = [];
  /** The call that the last step went into. */
  #entered: Position | undefined;
  #overlayCalls = 0;

  /** With `next`, over the instruction at `start`. Without, out of its routine. */
  static async run(mover: Mover, start: Position, next?: number): Promise<Halt> {
    const { cpu } = start;
    const code = new LazyCode(mover);
    const follower = await code.during(() =>
      next === undefined ? Follower.out(code, placeOf(cpu)) : Follower.over(code, placeOf(cpu), next),
    );
    return new Pursuit(mover, code, follower, start).#run();
  }

  private constructor(
    private readonly mover: Mover,
    private readonly code: LazyCode,
    private readonly follower: Follower,
    private here: Position,
  ) {
    this.#survey = new Survey(mover);
  }

  async #run(): Promise<Halt> {
    for (;;) {
      const halt = await this.#advance();
      if (halt) return halt;
      const arrival = await this.code.during(() => this.follower.reached(placeOf(this.here.cpu)));
      if (arrival) return { reason: "step", unsure: arrival === "unsure" };
      const stop = await this.mover.stopAt(this.here);
      if (stop) return stop;
    }
  }

  /** Like the other moves, it returns a halt only if that ends the motion. */
  async #advance(): Promise<Halt | undefined> {
    const { mover, here } = this;
    const { depth } = this.follower;
    const call = this.#entered;
    this.#entered = undefined;
    if (call && (await this.#isPlain(call))) return this.#runThrough(call);
    if (call) this.#trails.length = depth;

    const trail = this.#trail(depth);
    const waysOut = trail.waysOut(here.cpu);
    if (waysOut?.addresses.every((address) => mover.canBreakAt(address)))
      return this.#runFreely(waysOut, here.cpu);

    await this.#announce(here);
    const { kind, next, dataLength } = here.instruction;
    const isWhole = mover.canBreakAt(next) && (kind === "repeat" || callsService(here));
    const halt = await this.#move(isWhole ? mover.runTo(behind(here)) : mover.step(here));
    if (halt) return halt;
    trail.add(here, this.here.cpu);
    if ((kind === "call" || kind === "interrupt") && here.instruction.runsOn && pcOf(this.here.cpu) !== next)
      this.#entered = here;
    if (kind === "return" || dataLength > 0) this.#trails.length = depth;
    if (kind === "return" && this.#overlayCalls > 0) await this.#survey.refresh();
    return undefined;
  }

  /** Whether the call that has just been entered can run freely. */
  async #isPlain({ cpu, instruction }: Position): Promise<boolean> {
    if (!this.mover.canBreakAt(instruction.next)) return false;
    if (instruction.interrupt === OVERLAY_INTERRUPT)
      return (
        ++this.#overlayCalls > MAX_DETOURS && this.code.during(() => isOverlayCall(this.code, placeOf(cpu)))
      );
    return this.#survey.isPlain(codeAt(this.here.cpu), stackPointerOf(cpu) - stackPointerOf(this.here.cpu));
  }

  async #runThrough(call: Position): Promise<Halt | undefined> {
    const { cpu, instruction } = call;
    this.follower.missed(placeOf(cpu));
    const trail = this.#trail(Math.max(this.follower.depth - 1, 0));
    const halt = await this.#runFreely(behind(call), cpu, true);
    trail.add(call, this.here.cpu);
    // When the trail runs this call again, it may lead elsewhere.
    if (instruction.kind === "call" && !instruction.target) this.#survey.watch(pcOf(cpu), instruction);
    return halt;
  }

  /** Runs to the goal, or until a hazard has led where each instruction matters again. `caller` has the stack of the routine being followed. */
  async #runFreely(goal: Goal, caller: CpuState, isCall = false): Promise<Halt | undefined> {
    const { mover } = this;
    const { hazards } = this.#survey;
    const manager = await this.#overlayManager();
    const isGoal = (cpu: CpuState): boolean =>
      goal.addresses.includes(pcOf(cpu)) && (goal.accepts?.(cpu) ?? true);
    const isNear = (bytes: number): boolean =>
      this.here.cpu.registers.ss === caller.registers.ss &&
      stackPointerOf(this.here.cpu) + bytes >= stackPointerOf(caller);

    for (;;) {
      const from = this.here;
      const hazard = hazards.get(pcOf(from.cpu));
      const traps = [...hazards.keys(), ...manager].filter((address) => mover.canBreakAt(address));
      const halt = await this.#move(
        hazard
          ? mover.step(from)
          : mover.runTo({
              addresses: [...goal.addresses, ...traps],
              accepts: (cpu) => traps.includes(pcOf(cpu)) || isGoal(cpu),
            }),
      );
      const { cpu } = this.here;
      if (halt || isGoal(cpu)) return halt;

      let escapes = false;
      if (hazard?.kind === "unwind") {
        escapes = isNear(0) || (cpu.registers.ss !== caller.registers.ss && ++hazard.hits <= MAX_DETOURS);
      } else if (hazard) {
        const { kind } = from.instruction;
        // The called routine may have handed its call on to one that is not plain.
        escapes =
          isCall && kind !== "call" && isNear(FAR_ADDRESS) && !(await this.#survey.isPlain(codeAt(cpu), 4));
        await this.#survey.extend(pcOf(from.cpu), codeAt(cpu), kind === "call" ? "entry" : "middle");
      } else if (manager.includes(pcOf(cpu))) {
        escapes = ++this.#overlayCalls <= MAX_DETOURS || isNear(INTERRUPT_FRAME);
        await this.#survey.refresh();
      }
      if (escapes) {
        this.follower.missed(placeOf(caller));
        if (hazard) await this.#announce(from);
        this.#trails.length = 0;
        return undefined;
      }
      const stop = await mover.stopAt(this.here);
      if (stop) return stop;
    }
  }

  /** Its handler, if there is one. It loads code that cannot be surveyed beforehand, and changes return addresses. */
  async #overlayManager(): Promise<number[]> {
    if (this.here.cpu.protectedMode) return [];
    const handler = await handlerOf(this.mover, OVERLAY_INTERRUPT);
    return handler > 0 && handler < END_OF_CONVENTIONAL_MEMORY && !this.mover.isService(handler)
      ? [handler]
      : [];
  }

  async #move(move: Promise<Halt>): Promise<Halt | undefined> {
    const halt = await move;
    if (halt.reason !== "step") return halt;
    this.here = await this.mover.position();
    return undefined;
  }

  #announce({ cpu, instruction: { bytes } }: Position): Promise<void> {
    const opcode = classify({ peek: (address) => bytes[address - pcOf(cpu)] }, pcOf(cpu), cpu.codeBits);
    return this.code.during(() => this.follower.aboutToRun(placeOf(cpu), opcode));
  }

  #trail(depth: number): Trail {
    this.#trails[depth] ??= new Trail();
    return this.#trails[depth];
  }
}

function callsService({ cpu, instruction: { kind, interrupt } }: Position): boolean {
  return kind === "interrupt" && (cpu.protectedMode || isStandardInterrupt(interrupt ?? -1));
}

function placeOf(cpu: CpuState): Place {
  const { eip, ss } = cpu.registers;
  const sp = stackPointerOf(cpu);
  return { pc: pcOf(cpu), offset: eip, bits: cpu.codeBits, ss, sp, stack: cpu.bases.ss + sp };
}
