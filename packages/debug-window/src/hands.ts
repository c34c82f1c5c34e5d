import { SerialQueue } from "@retro/core";
import type { Gesture, Live, Press } from "@retro/debugger";

/** One person's hands on one machine. Only a running program gets ordinary presses, but whatever went down comes up. */
export class Hands {
  /** The release of each key, button and switch that is down. */
  readonly #held = new Map<string, Press>();
  readonly #order = new SerialQueue();

  constructor(
    private readonly live: Pick<Live, "perform" | "countsAtRest">,
    private readonly isRunning: () => boolean,
  ) {}

  perform(gesture: Gesture): Promise<void> {
    return this.#order.run(async () => {
      if (!("down" in gesture)) return this.isRunning() ? this.live.perform(gesture) : undefined;
      const id = `${gesture.type} ${gesture.code}`;
      if (!gesture.down) return this.#release(id);
      // The machine repeats a held key by itself.
      if (this.#held.has(id) || !(this.isRunning() || this.live.countsAtRest?.(gesture))) return;
      await this.live.perform(gesture);
      this.#held.set(id, { ...gesture, down: false });
    });
  }

  letGo(): Promise<void> {
    return this.#order.run(async () => {
      for (const id of [...this.#held.keys()]) await this.#release(id);
    });
  }

  async #release(id: string): Promise<void> {
    const release = this.#held.get(id);
    this.#held.delete(id);
    if (release) await this.live.perform(release);
  }
}
