import { hex, RetroError, type WaitOptions } from "@retro/core";
import type { Entry } from "@retro/msx-files";
import type { Registers } from "@retro/z80";
import type { Outcome } from "../guest/loading.js";
import { FRAMES_PER_SECOND } from "../guest/machine.js";
import { type Block, formatRange, writeBlocks } from "../guest/memory.js";
import type { Errands } from "./errands.js";
import type { EmulatedMachine } from "./machine.js";
import type { Snapshot } from "./snapshot.js";
import { RETURN_OFFSET, trampoline } from "./trampoline.js";

/** Code that was started from here and may still be running. */
interface Visit {
  interrupted: Registers;
  address: number;
  data: Buffer;
}

const HALT = 0x76;
/** What an interrupt and a few calls need below the trampoline. */
const STACK_ROOM = 64;
const ENTRY_FRAMES = 10;
/** Two frames, in twentieths. */
const QUIET_MOMENT = { tries: 40, frames: 0.05 };

/** Loads code and starts it the way an interrupt would, so that the machine goes on when it returns. */
export class Injector {
  #visits: Visit[] = [];

  constructor(
    private readonly machine: EmulatedMachine,
    private readonly errands: Errands,
  ) {}

  forget(): void {
    this.#visits = [];
  }

  load(
    blocks: readonly Block[],
    entry: Entry | undefined,
    options: WaitOptions & { verify: boolean; onWritten: () => Promise<void> },
  ): Promise<Outcome> {
    return this.machine.frozen(async () => {
      const before = await this.#quietMoment(options.signal);
      if (!entry || entry.mode === "none") {
        await writeBlocks(this.machine, blocks, options.verify);
        await options.onWritten();
        return {};
      }
      if (before.state === "off")
        throw new RetroError("not-running", "caller", "The MSX is switched off. Reset it.");
      const { registers } = before.cpu;
      const replaces = entry.mode === "run" || overlapping(blocks, registers.get("pc"), 1) !== undefined;
      const interrupted = (replaces && (await this.#abandonVisits())) || registers;
      const visit = { interrupted, ...trampoline(interrupted, entry.address) };
      await this.#checkStack(blocks, visit);
      await writeBlocks(this.machine, [...blocks, { space: "ram", ...visit }], options.verify);
      this.#visits = [...this.#visits.slice(-7), visit];
      await options.onWritten();

      // Only an interrupt ends a HALT.
      const mayBeHalted = (await this.machine.read("ram", (registers.get("pc") - 1) & 0xffff, 1))[0] === HALT;
      const interrupts = replaces || mayBeHalted ? { iff1: 1, iff2: 1 } : undefined;
      await this.errands.setRegisters(
        registers,
        registers.with({ pc: visit.address, sp: visit.address, ...interrupts }),
      );
      const { isThere: started, isOurs } = await this.errands.reach(
        entry.address,
        "1",
        ENTRY_FRAMES,
        options.signal,
      );
      if (!isOurs) return { started };
      if (entry.mode === "call") return { started, ...(await this.#finishCall(visit, before, options)) };
      await this.errands.goOn();
      return { started };
    });
  }

  async #finishCall(
    visit: Visit,
    before: Snapshot,
    { signal, timeoutMs = 10_000 }: WaitOptions,
  ): Promise<Outcome> {
    const frames = (timeoutMs / 1000) * FRAMES_PER_SECOND;
    const back = await this.errands.reach(visit.address + RETURN_OFFSET, "1", frames, signal);
    if (!back.isOurs) return { returned: false };
    this.#visits.pop();
    await this.errands.setRegisters(back.registers, visit.interrupted);
    await (before.state === "running" ? this.errands.goOn() : this.errands.stay("pause"));
    return { returned: true, ...back.registers.describe() };
  }

  /** With interrupts off, the BIOS may have other slots selected or be half-way through addressing the VDP. */
  async #quietMoment(signal: AbortSignal | undefined): Promise<Snapshot> {
    for (let tries = 0; ; tries++) {
      const now = await this.errands.look();
      if (now.state !== "running" || now.cpu.registers.get("iff1") || tries === QUIET_MOMENT.tries)
        return now;
      await this.machine.elapse(QUIET_MOMENT.frames, signal);
    }
  }

  /** What the oldest unfinished visit interrupted. New code takes its place, so that the stack does not grow. */
  async #abandonVisits(): Promise<Registers | undefined> {
    for (const { address, data, interrupted } of this.#visits) {
      if ((await this.machine.read("ram", address, data.length)).equals(data)) return interrupted;
    }
    return undefined;
  }

  async #checkStack(blocks: readonly Block[], { address, data, interrupted }: Visit): Promise<void> {
    const [start, length] = [address - STACK_ROOM, STACK_ROOM + data.length];
    const stack = `the stack at ${hex(interrupted.get("sp"), 4)}`;
    const refuse = (problem: string): never => {
      throw new RetroError("no-stack", "caller", `${problem}, so nothing was changed.`);
    };
    // The last byte of memory may be the secondary slot register.
    if (
      start < 0 ||
      start + length > 0x10000 ||
      (await this.machine.firstNotRam(start, length)) !== undefined
    ) {
      refuse(`There is no RAM under ${stack}`);
    }
    const block = overlapping(blocks, start, length);
    if (block) refuse(`${formatRange(block.address, block.data.length)} would overwrite ${stack}`);
  }
}

function overlapping(blocks: readonly Block[], start: number, length: number): Block | undefined {
  return blocks.find(
    ({ space, address, data, slot }) =>
      space === "ram" && !slot && address < start + length && start < address + data.length,
  );
}
