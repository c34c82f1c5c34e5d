import { badArgument, joinNotes, RetroError, throwIfCancelled, type WaitOptions } from "@retro/core";
import type { TclValue } from "@retro/openmsx-ctl";
import { largestValue, placeOf, type Registers } from "@retro/z80";
import { parseAddress, parseNumber } from "../debug/address.js";
import type { SymbolTable } from "../debug/symbols.js";
import type { Input } from "../guest/keys.js";
import type { Link } from "./link.js";
import type { EmulatedMachine } from "./machine.js";
import type { Keeper } from "./media/keeper.js";
import { Snapshot, type StopReport } from "./report.js";

export type StepKind = "step" | "step_over" | "step_out";

const HISTORY_ENDS =
  "openMSX has recorded nothing earlier. It records from a boot, a state load or a file put on a disk, while its reverse feature is on.";

const STILL_HALTED =
  "The CPU seems to be in a HALT. It runs from the new PC only after an interrupt, so keep iff1 at 1.";

/** Runs and stops the CPU. */
export class Execution {
  constructor(
    private readonly link: Link,
    private readonly machine: EmulatedMachine,
    private readonly symbols: SymbolTable,
    private readonly keeper: Keeper,
  ) {}

  async snapshot(): Promise<Snapshot> {
    return new Snapshot(await this.link.call("report"), this.symbols);
  }

  /** A snapshot for the user: after it, a run no longer holds back to report this stop. */
  async tell(): Promise<Snapshot> {
    return new Snapshot(await this.link.call("tell"), this.symbols);
  }

  /** The report of a stop that came about during something else. */
  async stopIfAny(): Promise<StopReport | undefined> {
    const now = await this.tell();
    return now.state === "stopped" ? now.report() : undefined;
  }

  async pause(): Promise<StopReport> {
    await this.link.call("pause");
    return (await this.tell()).report();
  }

  continue(options: WaitOptions & { until?: string | number | undefined }): Promise<StopReport> {
    if (options.until === undefined) return this.#run(options, undefined, "run_on");
    return this.#run(options, undefined, "run_to", parseAddress(options.until, this.symbols), "1");
  }

  step(kind: StepKind, count: number, options: WaitOptions): Promise<StopReport> {
    return this.#run(options, "steps", "run_steps", kind, count, this.machine.unattended);
  }

  /** Runs exactly that many frames, and stops. */
  frames(count: number, options: WaitOptions): Promise<StopReport> {
    return this.#run(options, "frames", "run_frames", count, this.machine.unattended);
  }

  async stepBack(count: number, { signal, timeoutMs = 10_000 }: WaitOptions): Promise<StopReport> {
    await this.#requirePower();
    await this.link.call("pause");
    const end = performance.now() + timeoutMs;
    let steps = 0;
    let note: string | undefined;
    const onDisks = await this.keeper.goBack(async (stepBack) => {
      while (steps < count && !note) {
        throwIfCancelled(signal);
        if (!(await stepBack())) note = HISTORY_ENDS;
        else if (++steps < count && performance.now() > end)
          note = "Time was up before all steps were undone.";
      }
    });
    return { ...(await this.tell()).report(), steps, note: joinNotes(note, onDisks) };
  }

  /** Holds keys and joysticks for exactly `frames`. A stopped CPU runs those frames and stops again. */
  async input(input: Input, frames: number, signal?: AbortSignal): Promise<StopReport> {
    await this.#requirePower();
    if ((await this.tell()).state === "stopped") {
      await this.machine.press(input, frames);
      return this.frames(frames, { signal, timeoutMs: Infinity });
    }
    return this.machine.frozen(async () => {
      // A game reads its input a varying time after the interrupt. Starting near then would gain or lose a read.
      await this.machine.elapse(Number(await this.link.call("frames_to_picture_end")), signal);
      await this.machine.press(input, frames);
      const whole = await this.machine.elapse(frames, signal);
      // The two timers may differ by a rounding error.
      if (whole) await this.link.call("release_input");
      return { ...(await this.tell()).report(), frames: whole ? frames : undefined };
    });
  }

  /** For use while the machine is frozen: runs to an address where a Tcl condition holds, for at most `frames`. */
  async reach(address: number, condition: string, frames: number, signal?: AbortSignal): Promise<Snapshot> {
    await this.link.call("run_to", address, condition);
    try {
      await this.machine.elapse(frames, signal);
    } finally {
      await this.link.call("end_motion");
    }
    return this.snapshot();
  }

  /** Gives the reason for a stop that the user did not ask for by its address. */
  async relabelStop(reason: "entry" | "pause"): Promise<void> {
    await this.link.call("relabel", reason);
  }

  async resume(): Promise<void> {
    await this.link.call("resume");
  }

  async writeRegisters(values: Readonly<Record<string, string | number>>): Promise<StopReport> {
    const numbers = Object.entries(values).map(([name, value]): [string, number] => {
      const place = placeOf(name);
      return [
        name,
        place.bytes === 2 ? parseAddress(value, this.symbols) : parseNumber(value, name, largestValue(place)),
      ];
    });
    if (numbers.length === 0) throw badArgument('Give values such as {"hl": "C000"}.');
    const now = await this.snapshot();
    if (now.state === "running") {
      throw new RetroError("running", "caller", "The CPU is running. Pause it, then write again.");
    }
    const wanted = now.registers.with(Object.fromEntries(numbers));
    const mayBeHalted = await this.setRegisters(now.registers, wanted);
    const report = (await this.tell()).report();
    const moved = wanted.get("pc") !== now.registers.get("pc");
    return mayBeHalted && moved ? { ...report, note: STILL_HALTED } : report;
  }

  /** Resolves to whether the CPU may be waiting in a HALT. */
  async setRegisters(from: Registers, to: Registers): Promise<boolean> {
    const changes = [...to.file.entries()].filter(([index, byte]) => byte !== from.file[index]);
    return (await this.link.call("write_registers", changes.flat())) === "1";
  }

  async #requirePower(): Promise<void> {
    if ((await this.machine.state()) === "off") throw switchedOff();
  }

  async #run(
    { signal, timeoutMs = 10_000 }: WaitOptions,
    counted: "steps" | "frames" | undefined,
    ...motion: [procedure: string, ...args: TclValue[]]
  ): Promise<StopReport> {
    const outcome = await this.link.call("start_run", ...motion);
    if (outcome === "off") throw switchedOff();
    if (outcome === "untold") {
      const report = (await this.tell()).report();
      return {
        ...report,
        note: report.note ?? "It had stopped here since the last call, so nothing was run.",
      };
    }
    // A run that nobody waits for goes on, at normal speed.
    const relax = (): Promise<string> => this.link.call("relax", "motion");
    const halted = await this.link.halted({ signal, timeoutMs }).catch(async (error: unknown) => {
      await relax();
      throw error;
    });
    if (!halted) await relax();
    const now = await this.tell();
    const report = now.report();
    return {
      ...report,
      reason: report.reason ?? "timeout",
      ...(counted && { [counted]: now.progress }),
    };
  }
}

function switchedOff(): RetroError {
  return new RetroError("not-running", "caller", "The MSX is switched off. Reset it to switch it on.");
}
