import { hex, RetroError, type WaitOptions } from "@retro/core";
import type { AgentClient, AgentRunState, Runtime } from "@retro/msx-wire";
import type { ProgramSymbol } from "@retro/z80";
import { REGISTER_FILE_BYTES, Registers } from "@retro/z80";
import type { Settings } from "../guest/settings.js";
import { formatSlot, type Slot } from "../guest/slots.js";
import { BasicOwner } from "./basic-owner.js";
import { Lease } from "./lease.js";
import { AgentMachine, type Known, type Manner } from "./machine.js";
import { Mapper } from "./mapper.js";

export interface HookSnapshot {
  context: string;
  registers: Record<string, string>;
  flags_set: string;
  hook_sp: string;
  hook_return: string;
  jiffy: number;
}

const SNAPSHOT_CONTEXT =
  "The registers on entry to the H.TIMI hook, after the BIOS's interrupt handler has changed some. The program's own PC and SP are unknown.";
const NOT_IN_A_HOOK = ["pc", "sp", "i", "r", "im", "iff1", "iff2"];
const MACHINE_TYPES = ["MSX", "MSX2", "MSX2+", "MSXturboR"];
const OTHER_RUNTIME: Record<Runtime, string> = {
  monitor:
    "the monitor, and this agent is a resident. Start it with /MONITOR, or a bench or cartridge with mode monitor",
  resident:
    "a resident agent, and this one is a monitor. Start it without /MONITOR, or a bench or cartridge with mode resident",
};

/** One connection to an agent. */
export class AgentSession {
  readonly basicOwner = new BasicOwner();
  readonly #mapper: Mapper;
  readonly #lease: Lease;
  readonly #known: Known = {};

  constructor(
    readonly client: AgentClient,
    readonly settings: Settings,
    readonly addLabels: (labels: readonly ProgramSymbol[]) => Promise<unknown>,
  ) {
    this.#lease = new Lease(client);
    this.#mapper = new Mapper(client);
  }

  get machineType(): string | undefined {
    return MACHINE_TYPES[this.client.hello.generation];
  }

  machine(manner: Manner = {}): AgentMachine {
    return new AgentMachine(this.client, this.#lease, this.#known, manner);
  }

  /** The next look at the screen waits until DOS has printed its prompt. */
  expectDosPrompt(): void {
    this.#known.promptDue = true;
  }

  async requireIdleMonitor(what: string, options?: WaitOptions): Promise<void> {
    this.require("monitor", what);
    if ((await this.runState(options)) === "idle") return;
    throw new RetroError("busy", "caller", "A program is running.", { hint: "stop-agent-program" });
  }

  /** `what` is the subject of the refusal, such as "Typing". */
  require(runtime: Runtime, what: string): void {
    if (this.client.hello.runtime === runtime) return;
    throw new RetroError("wrong-runtime", "caller", `${what} needs ${OTHER_RUNTIME[runtime]}.`);
  }

  /** Lets go of a program that a failed call may have left held. */
  recover(options?: WaitOptions): Promise<void> {
    return this.#lease.endAbandoned(options);
  }

  async runState(options?: WaitOptions): Promise<AgentRunState> {
    await this.recover(options);
    return (await this.#lease.holdsProgram()) ? "running" : this.client.runState(options);
  }

  async snapshot(options?: WaitOptions): Promise<HookSnapshot> {
    if ((await this.runState(options)) === "idle") {
      throw new RetroError(
        "not-running",
        "caller",
        "An idle monitor has no program to look at. Run one first.",
      );
    }
    const { registers, hookSp, hookReturn, jiffy } = await this.client.snapshot(options);
    const described = new Registers(Buffer.alloc(REGISTER_FILE_BYTES)).with(registers).describe();
    const seen = Object.entries(described.registers).filter(([name]) => !NOT_IN_A_HOOK.includes(name));
    return {
      context: SNAPSHOT_CONTEXT,
      registers: Object.fromEntries(seen),
      flags_set: described.flags_set,
      hook_sp: hex(hookSp, 4),
      hook_return: hex(hookReturn, 4),
      jiffy,
    };
  }

  /** Does nothing where there is nothing to do, and returns the state that the agent then reports. */
  async control(action: "pause" | "resume" | "stop", options?: WaitOptions): Promise<AgentRunState> {
    // A resident that was paused for good would stay frozen if the link failed.
    if (action !== "resume") this.require("monitor", action === "pause" ? "A lasting pause" : "Stopping");
    const state = await this.client.runState(options);
    const applies = { pause: state === "running", resume: state === "paused", stop: state !== "idle" }[
      action
    ];
    if (applies) await this.client[action](options);
    const after = applies ? await this.client.runState(options) : state;
    this.#lease.pausedByUser = after === "paused";
    return after;
  }

  async selectSlot(page: number, slot: Slot, options?: WaitOptions): Promise<string> {
    await this.requireIdleMonitor("Selecting a slot", options);
    await this.client.selectSlot(page, await this.machine(options).slotId(slot), options);
    return formatSlot(slot);
  }

  async selectSegment(page: number, segment: number, options?: WaitOptions): Promise<void> {
    await this.requireIdleMonitor("Selecting a segment", options);
    await this.#mapper.select(page, segment, options);
  }
}
