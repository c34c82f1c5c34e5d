import { isDeepStrictEqual } from "node:util";
import { coversAccess, pointsAt, stopsFor } from "../../conditions.js";
import { type CpuState, pcOf } from "../../cpu.js";
import { readInstruction } from "../../disassembly.js";
import type { Halt, Motion, Point } from "../backend.js";
import type { Dialect, StubEvent, Traps } from "./dialect.js";
import type { Gate } from "./gate.js";
import { catchInterrupt, findServiceCaller, handlerOf, registersForInterrupt } from "./interrupts.js";
import { type Mover, Pursuit } from "./pursuit.js";
import type { TraceStore } from "./trace-store.js";
import { behind, type Goal, type Position } from "./trail.js";

const MAX_STEP_TRIES = 3;
const HLT = 0xf4;
const STEPPED: Halt = { reason: "step" };

/** Builds conditions, interrupt points and the kinds of step from a stub's plain steps and breakpoints. */
export class Runner {
  points: readonly Point[] = [];
  #pauseWanted = false;
  /** The CPU may sit on another client's breakpoint, or be asleep after a HLT. */
  #lastReason: Halt["reason"];

  constructor(
    private readonly dialect: Dialect,
    private readonly gate: Gate,
    private readonly traces: TraceStore,
  ) {
    this.#lastReason = dialect.firstHalt.reason;
  }

  async run(motion: Motion): Promise<Halt> {
    this.#pauseWanted = false;
    const halt = await this.#perform(motion);
    this.#lastReason = halt.reason;
    const mayStop = this.points.some(({ kind, log }) => !log && (kind === "execute" || kind === "interrupt"));
    if (!mayStop || (halt.reason !== "step" && halt.reason !== "watchpoint")) return halt;
    // The next motion passes the points on its first instruction, so this stop names them.
    const { cpu, instruction } = await this.#position();
    const here = await this.gate.leg(() => pointsAt(this.dialect, cpu, instruction, this.points));
    return { ...halt, ids: [...(halt.ids ?? []), ...(here?.ids ?? [])], note: halt.note ?? here?.note };
  }

  pause(): Promise<void> {
    this.#pauseWanted = true;
    return this.gate.job(async () => {});
  }

  async #perform(motion: Motion): Promise<Halt> {
    if (motion.type === "continue") return this.#runTo();
    const awake = await this.#wakeUp();
    if (awake.reason !== "step") return awake;
    const position = await this.#position();
    if (motion.type === "over") return Pursuit.run(this.#mover(), position, motion.next);
    return motion.type === "out" ? this.#stepOut(position) : this.#step(position);
  }

  #position(): Promise<Position> {
    return this.gate.leg(async () => {
      const cpu = await this.dialect.readCpu();
      return { cpu, instruction: await readInstruction(this.dialect, cpu) };
    });
  }

  /** Stepping a CPU that sleeps in HLT would wake it early, or never. So wait for its interrupt. */
  async #wakeUp(): Promise<Halt> {
    if (this.#lastReason !== "pause") return STEPPED;
    const address = await this.gate.leg(async () => {
      const pc = pcOf(await this.dialect.readCpu());
      const afterHlt = pc > 0 && (await this.dialect.readMemory(pc - 1, 1))[0] === HLT;
      return afterHlt && this.dialect.canBreakAt(pc) ? pc : undefined;
    });
    return address === undefined ? STEPPED : this.#runTo({ addresses: [address] }, true);
  }

  async #step(position: Position): Promise<Halt> {
    const { cpu, instruction } = position;
    const { kind, interrupt, next } = instruction;
    const callsService =
      interrupt !== undefined &&
      !cpu.protectedMode &&
      this.dialect.isService(await this.gate.leg(() => handlerOf(this.dialect, interrupt)));
    if ((callsService || kind === "halt") && this.dialect.canBreakAt(next))
      return this.#runTo(behind(position));
    return this.gate.leg(async () => (await this.#confirm(await this.#logAndStep(cpu))) ?? STEPPED);
  }

  /** Out of a DOS or BIOS service, in one go to the program that called it. */
  async #stepOut(position: Position): Promise<Halt> {
    const { cpu } = position;
    const caller =
      this.dialect.isService(pcOf(cpu)) && (await this.gate.leg(() => findServiceCaller(this.dialect, cpu)));
    return caller ? this.#runTo({ addresses: [caller] }) : Pursuit.run(this.#mover(), position);
  }

  #mover(): Mover {
    const { dialect, gate } = this;
    return {
      readMemory: (address, length) => gate.leg(() => dialect.readMemory(address, length)),
      position: () => this.#position(),
      step: (position) => this.#step(position),
      runTo: (goal) => this.#runTo(goal),
      stopAt: async ({ cpu, instruction }) =>
        (await gate.leg(() => pointsAt(dialect, cpu, instruction, this.points))) ??
        (this.#pauseWanted ? { reason: "pause" } : undefined),
      canBreakAt: (address) => dialect.canBreakAt(address),
      isService: (address) => dialect.isService(address),
    };
  }

  /** Runs until the goal, a point or a pause. With `mayBeThere`, the goal can be the very next instruction. */
  async #runTo(goal?: Goal, mayBeThere = false): Promise<Halt> {
    let first = !mayBeThere;
    /** A REP instruction that is under way must not meet its own breakpoint again. */
    let repeating: { start: number; end: number } | undefined;
    let waiting = mayBeThere;
    for (;;) {
      const halt = await this.gate.leg(async (cut): Promise<StubEvent> => {
        if (this.#pauseWanted) return { reason: "pause" };
        if (cut.aborted) return undefined;
        let cpu = await this.dialect.readCpu();
        const instruction = await readInstruction(this.dialect, cpu);
        const traps = this.#traps(goal, repeating);
        const mustStep =
          !waiting &&
          ((first && (instruction.kind === "interrupt" || this.#lastReason === "breakpoint")) ||
            (await this.#isTrapped(pcOf(cpu), traps)));
        const ownInterrupt = mustStep && first && instruction.kind === "interrupt";
        if (mustStep && instruction.kind === "repeat")
          repeating = { start: pcOf(cpu), end: instruction.next };
        first = waiting = false;

        const event = await (mustStep ? this.#logAndStep(cpu) : this.dialect.go(traps, cut));
        const confirmed = await this.#confirm(event);
        if (confirmed) return confirmed;
        cpu = await this.dialect.readCpu();
        const pc = pcOf(cpu);
        if (pc === repeating?.end) repeating = undefined;
        if (goal?.addresses.includes(pc) && (goal.accepts?.(cpu) ?? true)) return STEPPED;
        const caught = ownInterrupt ? undefined : await catchInterrupt(this.dialect, cpu, this.points);
        if (caught || pc === repeating?.start) return caught;
        return pointsAt(
          this.dialect,
          cpu,
          mustStep ? await readInstruction(this.dialect, cpu) : undefined,
          this.points,
        );
      });
      if (halt) return halt;
    }
  }

  /** An instruction with a point on it is only ever run by this, so each pass gives exactly one row. */
  async #logAndStep(cpu: CpuState): Promise<StubEvent> {
    for (const point of this.points.filter(({ log }) => log)) {
      const seen =
        point.kind === "interrupt"
          ? await registersForInterrupt(this.dialect, cpu, point.address)
          : point.kind === "execute" && point.address === pcOf(cpu) && cpu;
      if (seen) await this.traces.record(this.dialect, seen, point);
    }
    // QEMU now and then ends a step before it has run anything.
    for (let tries = 1; ; tries++) {
      const event = await this.dialect.step(this.#watches());
      if (event || tries === MAX_STEP_TRIES || !isDeepStrictEqual(await this.dialect.readCpu(), cpu))
        return event;
    }
  }

  #traps(goal: Goal | undefined, repeating: { start: number; end: number } | undefined): Traps {
    const of = (wanted: Point["kind"]): number[] =>
      this.points.filter(({ kind }) => kind === wanted).map(({ address }) => address);
    const addresses = new Set([...of("execute"), ...(goal?.addresses ?? [])]);
    if (repeating) addresses.add(repeating.end).delete(repeating.start);
    return { addresses, vectors: new Set(of("interrupt")), watches: this.#watches() };
  }

  async #isTrapped(pc: number, { addresses, vectors }: Traps): Promise<boolean> {
    const handlers = await Promise.all([...vectors].map((number) => handlerOf(this.dialect, number)));
    return addresses.has(pc) || handlers.includes(pc);
  }

  #watches(): Point[] {
    return this.points.filter(({ kind }) => kind === "read" || kind === "write");
  }

  /** Logs a watchpoint hit, and drops it unless a point stops for it. */
  async #confirm(event: StubEvent): Promise<StubEvent> {
    if (event?.reason !== "watchpoint") return event;
    const cpu = await this.dialect.readCpu();
    const covering = this.points.filter((point) => coversAccess(point, event));
    for (const point of covering) await this.traces.record(this.dialect, cpu, point, event);
    const hits = await stopsFor(
      this.dialect,
      cpu,
      covering.filter(({ log }) => !log),
      event,
    );
    return hits && { ...event, ...hits };
  }
}
