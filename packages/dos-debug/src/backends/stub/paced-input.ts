import { delay, hasCode } from "@retro/core";
import { unreadKeys } from "../../bios-keyboard.js";
import type { InputEvent, InputQueue } from "../backend.js";
import type { Connection } from "../connection.js";

/** DOSBox-X loses keys that come faster. */
const MIN_PAUSE_MS = 6;
/** The ring holds 15, and one key may still be on its way there. */
const MAX_UNREAD_KEYS = 13;

export interface InputTarget {
  isRunning(): boolean;
  readMemory(address: number, length: number): Promise<Buffer>;
}

/** Feeds input to an emulator that takes it unpaced: in the background, and only while the guest runs. */
export class PacedInput implements InputQueue {
  #queue: InputEvent[] = [];
  #feeding = false;
  #failure: unknown;

  constructor(
    private readonly connection: Connection,
    private readonly target: InputTarget,
  ) {}

  async send(events: readonly InputEvent[]): Promise<void> {
    this.#queue = [...this.#queue, ...events];
    this.feed();
  }

  async backlog(): ReturnType<InputQueue["backlog"]> {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
    const presses = this.#queue.filter(({ event }) => !("down" in event.data) || event.data.down).length;
    return { events: this.#queue.length + Number(this.#feeding), presses };
  }

  /** To be called whenever the guest starts to run. */
  feed(): void {
    if (this.#feeding) return;
    this.#feeding = true;
    this.#feedWhileRunning()
      .catch((error: unknown) => {
        this.#failure = error;
        this.#queue = [];
      })
      .finally(() => {
        this.#feeding = false;
        if (this.#queue.length > 0 && this.target.isRunning()) this.feed();
      });
  }

  async #feedWhileRunning(): Promise<void> {
    for (let next = this.#queue[0]; next && this.target.isRunning(); next = this.#queue[0]) {
      const { event, pauseMs } = next;
      const ready =
        event.type !== "key" || !event.data.down || (await unreadKeys(this.target)) < MAX_UNREAD_KEYS;
      // Looking at the ring halted the guest, which needs a moment to be running again.
      await delay(MIN_PAUSE_MS);
      if (!ready || !(await this.#deliver(event))) continue;
      this.#queue.shift();
      await delay(pauseMs);
    }
  }

  /** QEMU turns input down while it is halted. */
  async #deliver(event: InputEvent["event"]): Promise<boolean> {
    try {
      await this.connection.monitor("input-send-event", { events: [event] });
      return true;
    } catch (error) {
      if (hasCode(error, "command-failed") && String(error).includes("not running")) return false;
      throw error;
    }
  }
}
