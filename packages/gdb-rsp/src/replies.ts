import { type Deferred, deferred, throwIfCancelled, within } from "@retro/core";
import { isRefusal, type RspError } from "./errors.js";
import type { Link } from "./link.js";

// Replies carry no id: only their order ties them to requests. Once a request is abandoned, nobody
// knows whether its reply is late or lost, so the next one first sends a probe and discards all that
// precedes the probe's answer.
//
// A probe can be late or lost too, and all probes are answered alike. If N answers may still be on
// their way when a request is abandoned, only answer N + 1 is sure to come from behind that request.

/** DOSBox-X answers only the form with the colon. */
export const PROBE = "qSupported:";

export function isProbeAnswer(reply: string): boolean {
  return /(?:^|;)PacketSize=/.test(reply);
}

const STOPPED: unique symbol = Symbol("stopped");
type Arrival = string | RspError | typeof STOPPED;

/** Pairs requests with replies. Its caller runs one `exchange` or `synchronise` at a time. */
export class Replies {
  /** Whether the stub's answer to the probe can be told from other replies. */
  canProbe = false;
  readonly #link: Link;
  /** Undefined while nobody listens, so that a flood is not kept. */
  #inbox: Arrival[] | undefined;
  #arrived: Deferred<void> | undefined;
  /** At most this many probe answers are still to come. */
  #possibleAnswers = 0;
  /** This many must be seen before the next request. */
  #neededAnswers = 0;
  /** Set from a resuming packet until something shows that the stub accepted it. */
  #onResumeRefused: ((reply: string) => void) | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  receive(arrival: string | RspError): void {
    if (this.#inbox) this.#deliver(arrival);
    else if (typeof arrival === "string" && this.#neededAnswers === 0 && isRefusal(arrival)) {
      this.#takeRefusalHandler()?.(arrival);
    }
  }

  noteResume(onRefused: (reply: string) => void): void {
    this.#onResumeRefused = onRefused;
  }

  noteStop(): void {
    this.#onResumeRefused = undefined;
    this.#deliver(STOPPED);
  }

  /** Declares that something already sent may or may not still be answered. */
  loseStep(): void {
    this.#neededAnswers = this.#possibleAnswers + 1;
  }

  async synchronise(signal: AbortSignal): Promise<void> {
    if (this.#neededAnswers > 0 && !this.canProbe) {
      this.#link.close(
        "A reply is missing, and this stub states no PacketSize to resynchronise by. Reconnect.",
      );
    }
    while (this.#neededAnswers > 0) {
      await this.#listen(PROBE, signal, async () => {
        for (;;) {
          const arrival = await this.#next(signal);
          // A running stub may stop at the first byte of a packet, and drop the packet.
          if (arrival === STOPPED) return;
          if (isProbeAnswer(arrival)) break;
        }
        this.#neededAnswers--;
        this.#onResumeRefused = undefined;
      });
    }
    throwIfCancelled(signal);
  }

  async exchange(payload: string, signal: AbortSignal): Promise<string> {
    await this.synchronise(signal);
    return this.#listen(payload, signal, async () => {
      try {
        return await this.#replyTo(payload, signal);
      } catch (error) {
        this.loseStep();
        throw error;
      }
    });
  }

  async #replyTo(payload: string, signal: AbortSignal): Promise<string> {
    let reply = await this.#nextReply(signal);
    while (isProbeAnswer(reply)) {
      if (payload.startsWith("qSupported")) return reply;
      reply = await this.#nextReply(signal);
    }
    this.#possibleAnswers = 0;
    const onResumeRefused = this.#takeRefusalHandler();
    if (!onResumeRefused || !isRefusal(reply) || !this.canProbe) return reply;

    // The refusal may be the resuming packet's. If so, this request's own reply precedes a probe's.
    this.#send(PROBE);
    const following = await this.#nextReply(signal);
    if (isProbeAnswer(following)) return reply;
    onResumeRefused(reply);
    return following;
  }

  #takeRefusalHandler(): ((reply: string) => void) | undefined {
    const handler = this.#onResumeRefused;
    this.#onResumeRefused = undefined;
    return handler;
  }

  async #listen<T>(payload: string, signal: AbortSignal, read: () => Promise<T>): Promise<T> {
    throwIfCancelled(signal);
    this.#inbox = [];
    try {
      this.#send(payload);
      return await read();
    } finally {
      this.#inbox = undefined;
      this.#link.forgetExchange();
    }
  }

  #send(payload: string): void {
    if (payload.startsWith("qSupported")) this.#possibleAnswers++;
    this.#link.send(payload);
  }

  #deliver(arrival: Arrival): void {
    this.#inbox?.push(arrival);
    this.#arrived?.resolve();
  }

  async #next(signal: AbortSignal): Promise<string | typeof STOPPED> {
    for (;;) {
      const arrival = this.#inbox?.shift();
      if (arrival instanceof Error) throw arrival;
      if (typeof arrival === "string" && isProbeAnswer(arrival)) {
        this.#possibleAnswers = Math.max(0, this.#possibleAnswers - 1);
      }
      if (arrival !== undefined) return arrival;
      this.#arrived = deferred();
      await within(this.#arrived.promise, { signal, timeoutMs: Infinity });
    }
  }

  async #nextReply(signal: AbortSignal): Promise<string> {
    for (;;) {
      const arrival = await this.#next(signal);
      if (arrival !== STOPPED) return arrival;
    }
  }
}
