import { hasCode, joinNotes, RetroError, type WaitOptions, withDeadline, within } from "@retro/core";
import type { AddressInput } from "./address.js";
import type { Backend, Halt, Motion } from "./backends/backend.js";
import type { Breakpoints } from "./breakpoints.js";
import { pointsAt } from "./conditions.js";
import { readInstruction } from "./disassembly.js";
import { unsupported } from "./errors.js";
import type { GuestFiles } from "./files/guest-files.js";
import { hasEnded, type RunState, reportRunning, reportStop, type Stop, type StopReport } from "./report.js";
import type { Symbols } from "./symbols/symbols.js";

const OVERFULL =
  "It was paused because drive C is over its size, and DOSBox-X would let it fill this computer's disk.";

export interface StepOptions extends WaitOptions {
  count?: number | undefined;
  onProgress?(done: number, total: number): void;
}

/**
 * Runs and stops the CPU. A run outlives the call that began it: when that call's time is up, the run
 * goes on, and its stop waits for the next call to collect.
 */
export class Execution {
  #stop: Stop;
  #run: Promise<void> | undefined;
  #failure: unknown;
  /** The CPU stopped while no call was waiting. Running on would hide that stop. */
  #unseen = false;
  #pauseWanted = false;
  /** The run is no step, so it can be taken up again after a pause. */
  #isFreeRun = false;
  #pausesAsked = 0;
  #isOverfull = false;
  /** The setting of `until`, which comes just before a run. */
  #preparing: Promise<unknown> | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly breakpoints: Breakpoints,
    private readonly symbols: Symbols,
    private readonly files: GuestFiles | undefined,
  ) {
    this.#stop = { halt: backend.firstHalt };
    backend.drive?.onOverfull?.(() => {
      this.#isOverfull = this.state === "running";
      this.halt().catch(() => {});
    });
  }

  get state(): RunState {
    if (this.#run) return "running";
    return hasEnded(this.#stop.halt) ? "exited" : "stopped";
  }

  async continue(options: WaitOptions & { until?: AddressInput | undefined } = {}): Promise<StopReport> {
    if (this.#unseen || this.state === "exited") return this.#missed();
    const joining = this.state === "running";
    if (options.until !== undefined) {
      this.#preparing = this.breakpoints.setUntil(options.until);
      await this.#preparing;
    }
    if (!joining) this.#runFreely();
    return this.#wait(options);
  }

  step(options: StepOptions = {}): Promise<StopReport> {
    return this.#steps(options, async () => ({ type: "step" }));
  }

  stepOver(options: StepOptions = {}): Promise<StopReport> {
    return this.#steps(options, async () => {
      const { runsOn, next } = await readInstruction(this.backend, await this.backend.readCpu());
      return runsOn ? { type: "over", next } : { type: "step" };
    });
  }

  stepOut(options: WaitOptions = {}): Promise<StopReport> {
    return this.#steps(options, async () => ({ type: "out" }));
  }

  /** Also from the program's end. */
  async stepBack(count = 1): Promise<StopReport> {
    const { stepBack } = this.backend;
    if (!stepBack)
      throw unsupported(
        "Only the embedded back end can step back. Launch with that, or go back with state_save and state_load.",
      );
    if (this.#unseen) return this.#missed();
    if (this.state === "running") this.requireStopped();
    const { steps, limit } = await this.#travel(() => stepBack(count)).catch((error: unknown) => {
      this.#noticeDivergence(error);
      throw error;
    });
    this.breakpoints.forgetHitsAfter((await this.backend.moment?.()) ?? Infinity);
    if (steps > 0) this.#stop = { halt: { reason: "step" } };
    const report = await this.report();
    return { ...report, steps, note: joinNotes(report.note, limit) };
  }

  /** Holds a running CPU still for `work`, and lets it run on afterwards. */
  async whileStill<T>(work: () => Promise<T>): Promise<T> {
    const runOn = await this.#holdStill();
    return work().finally(runOn);
  }

  /** `load` puts another machine in this one's place, or throws. Then all goes on as it was. */
  async replaceMachine(load: () => Promise<Halt>): Promise<StopReport> {
    const runOn = await this.#holdStill();
    const halt = await this.#travel(load).catch(async (error: unknown) => {
      if (!this.#noticeDivergence(error)) await runOn();
      throw error;
    });
    this.#stop = { halt };
    return this.report();
  }

  async pause(): Promise<StopReport> {
    await this.halt();
    return this.report();
  }

  /** Stops the CPU, and leaves that stop to be collected. */
  async halt(): Promise<void> {
    this.#pausesAsked++;
    await this.#preparing?.catch(() => {});
    const run = this.#run;
    if (run) {
      this.#pauseWanted = true;
      await withDeadline(Promise.all([this.backend.pause(), run]), "The emulator did not pause");
    }
  }

  /** Where things stand, without running anything. */
  async report(): Promise<StopReport> {
    if (this.#run) {
      const running = await reportRunning(this.backend, this.symbols);
      if (this.state === "running") return running;
    }
    const failure = this.#failure;
    this.#failure = undefined;
    this.#unseen = false;
    if (failure) throw failure;
    return reportStop(this.backend, this.#stop, this.symbols);
  }

  /** For a person who watches: a stop that the client has not heard of stays news to it. */
  async peek(): Promise<StopReport> {
    return this.#run
      ? { state: "running", reason: "timeout" }
      : reportStop(this.backend, this.#stop, this.symbols);
  }

  /** For that person too: runs on from the stop that they see, without waiting for the next. */
  resume(): void {
    if (this.state !== "stopped") return;
    this.#unseen = false;
    this.#runFreely();
  }

  /** The report of a stop that nobody has been told of yet. */
  async collect(): Promise<StopReport | undefined> {
    return this.#unseen ? this.report() : undefined;
  }

  requireStopped(): void {
    if (this.state === "running")
      throw new RetroError("running", "caller", "The CPU is running. Call pause first.");
    this.requireAlive();
  }

  requireAlive(): void {
    if (this.state === "exited") {
      throw new RetroError(
        "exited",
        "caller",
        "The program has ended. Its screen, memory and files can still be read. Call launch to run it again.",
      );
    }
  }

  async #holdStill(): Promise<() => Promise<void>> {
    if (!this.#run) return async () => {};
    if (!this.#isFreeRun) this.requireStopped();
    const { until } = this.breakpoints;
    const pausesAsked = this.#pausesAsked + 1;
    await this.halt();
    return async () => {
      if (this.#stop.halt.reason !== "pause" || this.#pausesAsked !== pausesAsked || this.#failure) return;
      await this.breakpoints.setUntil(until);
      this.resume();
    };
  }

  #travel<T>(work: () => Promise<T>): Promise<T> {
    return this.files ? this.files.across(work) : work();
  }

  /** A replay that went another way has moved the machine, which then stands paused. */
  #noticeDivergence(error: unknown): boolean {
    const diverged = hasCode(error, "diverged");
    if (diverged) this.#stop = { halt: { reason: "pause" } };
    return diverged;
  }

  #runFreely(): void {
    this.#start(async () => ({ halt: await this.backend.run({ type: "continue" }) }));
    this.#isFreeRun = true;
  }

  async #missed(): Promise<StopReport> {
    const note = this.state === "stopped" && "It had stopped here since the last call, so nothing was run.";
    const report = await this.report();
    return { ...report, note: joinNotes(report.note, note) };
  }

  async #steps(options: StepOptions, choose: () => Promise<Motion>): Promise<StopReport> {
    if (this.#unseen) return this.#missed();
    this.requireStopped();
    const { count = 1, signal, onProgress } = options;
    this.#start(async () => {
      for (let done = 0; ; onProgress?.(done, count)) {
        const motion = await choose();
        let halt: Halt | undefined = this.#pauseWanted ? { reason: "pause" } : await this.backend.run(motion);
        if (halt.reason === "step" && ++done < count && !halt.unsure)
          halt = signal?.aborted ? { reason: "pause" } : await this.#pointHere();
        if (halt) return { halt, steps: count > 1 ? done : undefined };
      }
    });
    return this.#wait(options);
  }

  /** Between two steps of one call, a breakpoint counts as it would in a run. */
  async #pointHere(): Promise<Halt | undefined> {
    const { points } = this.breakpoints;
    if (points.length === 0) return undefined;
    const cpu = await this.backend.readCpu();
    return pointsAt(this.backend, cpu, await readInstruction(this.backend, cpu), points);
  }

  #start(move: () => Promise<Stop>): void {
    this.#pauseWanted = false;
    this.#isOverfull = false;
    this.#isFreeRun = false;
    this.#run = move()
      .then((stop) => this.#complete(stop))
      .catch((error: unknown): Stop => {
        this.#failure = error;
        return { halt: { reason: "pause" } };
      })
      .then((stop) => {
        this.#stop = stop;
        this.#run = undefined;
        this.#unseen = true;
      });
  }

  async #complete(stop: Stop): Promise<Stop> {
    const { halt } = stop;
    if (hasEnded(halt))
      return { ...stop, files: await this.files?.conclude({ hasExited: halt.reason === "exit" }) };
    await this.breakpoints.setUntil(undefined);
    if (halt.reason === "pause" && this.#isOverfull) return { ...stop, note: OVERFULL };
    if (halt.reason === "step" || halt.reason === "pause") return stop;
    return { ...stop, ...(await this.breakpoints.attribute(halt, await this.backend.readCpu())) };
  }

  async #wait({ signal, timeoutMs }: WaitOptions): Promise<StopReport> {
    if (this.#run) await within(this.#run, { signal, timeoutMs });
    return this.report();
  }
}
