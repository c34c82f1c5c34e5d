import { delay, hasCode, messageOf } from "@retro/core";
import type { RunState } from "@retro/debugger";
import type { WatchedMachine } from "./machine.js";
import type { ServerMessage } from "./messages.js";

/** How often to look. A machine at rest changes only through a client's calls. */
const INTERVAL_MS: Record<RunState, number> = { running: 33, stopped: 200, exited: 500, off: 500 };
const STATE_CHECK_MS = 33;

type Update = Extract<ServerMessage, { type: "update" }>;

/** Remembers what one page shows, and finds out what it does not show yet. */
export class Watcher {
  #tag: string | undefined;
  #blank: string | undefined;
  #stop = "";
  #looked: { at: number; state: RunState } | undefined;

  constructor(private readonly machine: WatchedMachine) {}

  async nextUpdate(signal: AbortSignal): Promise<Update> {
    for (;;) {
      for (let left = this.#restMs(); left > 0; left = this.#restMs())
        await delay(Math.min(left, STATE_CHECK_MS), signal);
      this.#looked = { at: performance.now(), state: this.machine.state() };
      const changes = { ...(await this.#stopChange()), ...(await this.#pictureChange()) };
      if (Object.keys(changes).length > 0)
        return { type: "update", program: this.machine.program, ...changes };
      signal.throwIfAborted();
    }
  }

  #restMs(): number {
    const state = this.machine.state();
    return this.#looked?.state === state ? this.#looked.at + INTERVAL_MS[state] - performance.now() : 0;
  }

  async #stopChange(): Promise<Pick<Update, "stop">> {
    const stop = await this.machine.peek();
    const known = this.#stop;
    this.#stop = JSON.stringify(stop);
    return this.#stop === known ? {} : { stop };
  }

  async #pictureChange(): Promise<Pick<Update, "png" | "blank">> {
    try {
      const { tag, png } = await this.machine.frame(this.#tag);
      this.#tag = tag;
      this.#blank = undefined;
      return png ? { png: png.toString("base64") } : {};
    } catch (error) {
      if (hasCode(error, "disconnected")) throw error;
      const known = this.#blank;
      this.#tag = undefined;
      this.#blank = messageOf(error);
      return this.#blank === known ? {} : { blank: this.#blank };
    }
  }
}
