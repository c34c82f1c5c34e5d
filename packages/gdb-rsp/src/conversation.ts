import type { Duplex } from "node:stream";
import {
  hasCode,
  RetroError,
  SerialQueue,
  throwIfCancelled,
  type WaitOptions,
  withDeadline,
} from "@retro/core";
import { excerpt, unexpectedReply } from "./errors.js";
import { Link } from "./link.js";
import { Replies } from "./replies.js";
import { isConsoleOutput, parseStopReply, type StopReply } from "./stop-reply.js";
import { Stops } from "./stops.js";

export type HaltMethod = "break" | "query";

/** Harmless, and answered by every stub, if only with an empty reply. */
const BARRIER = "qAttached";

/** Puts requests, resumes and halts in order, and gives each its deadline. */
export class Conversation {
  readonly link: Link;
  readonly replies: Replies;
  /** Whether the stub takes only 0x03 while its target runs. At any other byte, QEMU 8.1 halts without a word. */
  deafWhileRunning = false;
  readonly #stops = new Stops();
  readonly #queue = new SerialQueue();
  /** The signal of the latest resume, which is aborted once its caller no longer waits. */
  #resuming: AbortSignal | undefined;

  constructor(stream: Duplex) {
    this.link = new Link(stream, {
      onPacket: (payload) => this.#route(payload),
      // A damaged packet could have been a reply or a stop, so both kinds of waiter hear of it.
      onFailure: (error) => {
        this.replies.receive(error);
        this.#stops.fail(error);
      },
    });
    this.replies = new Replies(this.link);
  }

  request(payload: string, options?: WaitOptions): Promise<string> {
    return this.#timed(`The GDB stub did not answer ${excerpt(payload)}`, options, (signal) =>
      this.#queue.run(async () => {
        await this.#haltIfDeaf(signal);
        return this.#exchange(payload, signal);
      }, signal),
    );
  }

  resume(payload: string, options?: WaitOptions): Promise<StopReply> {
    return this.#timed(`The target did not stop after ${excerpt(payload)}`, options, async (signal) => {
      // Wrapped, so that the queue is released while the target runs.
      const { stop } = await this.#queue.run(async () => {
        await this.#prepareToResume(signal);
        const stop = this.#stops.wait(signal);
        this.#sendResume(signal, payload);
        return { stop };
      }, signal);
      return stop;
    });
  }

  async nextStop(options?: WaitOptions): Promise<StopReply> {
    return this.#timed("The target did not stop", options, async (signal) => {
      const unclaimed = this.#stops.takeUnclaimed();
      if (unclaimed) return unclaimed;
      this.link.throwIfClosed();
      return this.#stops.wait(signal);
    });
  }

  halt(method: HaltMethod, options?: WaitOptions): Promise<StopReply> {
    const before = this.#stops.current;
    return this.#timed("The target did not halt", options, (signal) =>
      this.#queue.run(async () => {
        const standing = this.#stops.current;
        // It stopped by itself while this call waited for its turn.
        if (standing && standing !== before) return this.#stops.takeUnclaimed() ?? standing;
        const deaf = this.deafWhileRunning && this.#stops.running;
        if (method === "query" && !deaf) return this.#haltBy(() => this.link.send("?"), signal);
        // A halted QEMU ignores 0x03, so the stop that is known must do unless another comes.
        const fallback = standing?.kind === "signal" ? standing : undefined;
        return this.#haltBy(() => this.link.interrupt(), signal, fallback);
      }, signal),
    );
  }

  resumeAndHalt(options?: WaitOptions): Promise<StopReply> {
    return this.#timed("The target did not halt", options, (signal) =>
      this.#queue.run(async () => {
        await this.#prepareToResume(signal);
        if (!this.deafWhileRunning) return this.#haltBy(() => this.#sendResume(signal, "c", "?"), signal);
        this.#sendResume(signal, "c");
        return this.#haltBy(() => this.link.interrupt(), signal);
      }, signal),
    );
  }

  #route(payload: string): void {
    const stop = parseStopReply(payload);
    if (stop) {
      if (this.#stops.receive(stop)) this.replies.noteStop();
    } else if (!isConsoleOutput(payload)) this.replies.receive(payload);
  }

  async #exchange(payload: string, signal: AbortSignal): Promise<string> {
    const reply = await this.replies.exchange(payload, signal);
    this.#stops.noteBarrier();
    return reply;
  }

  async #haltIfDeaf(signal: AbortSignal): Promise<void> {
    if (this.deafWhileRunning && this.#stops.running) await this.#haltBy(() => this.link.interrupt(), signal);
  }

  async #prepareToResume(signal: AbortSignal): Promise<void> {
    this.link.throwIfClosed();
    if (this.#stops.running) {
      if (!this.#resuming?.aborted) {
        throw new RetroError(
          "running",
          "caller",
          "The target is already running. Await its stop or halt it.",
        );
      }
      // The stop of the abandoned resume may be on its way, and must not pass for this one's.
      this.replies.loseStep();
      await this.#haltIfDeaf(signal);
    }
    await this.replies.synchronise(signal);
    this.#stops.noteBarrier();
  }

  #sendResume(signal: AbortSignal, payload: string, ...behind: string[]): void {
    const standing = this.#stops.current;
    this.#resuming = signal;
    this.#stops.noteResume();
    this.replies.noteResume((reply) => {
      this.#stops.running = false;
      this.#stops.current = standing;
      this.#stops.fail(unexpectedReply(payload, reply, "a stop"));
    });
    this.link.send(payload, ...behind);
  }

  async #haltBy(send: () => void, signal: AbortSignal, fallback?: StopReply): Promise<StopReply> {
    throwIfCancelled(signal);
    this.#stops.noteHalt();
    const next = fallback ?? this.#stops.wait(signal);
    let stop: StopReply | undefined;
    try {
      send();
      // The barrier follows the stop, because many stubs drop what they are sent while running.
      stop = await next;
      await this.#exchange(BARRIER, signal);
      this.#stops.takeUnclaimed();
      return this.#stops.current ?? stop;
    } catch (error) {
      this.replies.loseStep();
      // A stub may hang up as soon as it has reported the end of its program.
      if (stop && stop.kind !== "signal" && hasCode(error, "disconnected")) return stop;
      throw error;
    }
  }

  /** Runs `work` under one deadline, and aborts its signal if the call fails for any reason. */
  async #timed<T>(
    silence: string,
    options: WaitOptions | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    throwIfCancelled(options?.signal);
    const call = new AbortController();
    try {
      return await withDeadline(work(call.signal), silence, options);
    } catch (error) {
      call.abort();
      throw (hasCode(error, "timeout") && this.link.damage) || error;
    }
  }
}
