import { RetroError, SerialQueue } from "@retro/core";
import type { InputEvent, InputQueue } from "../backends/backend.js";
import { KEY_NAMES } from "./key-names.js";
import type { Gesture } from "./messages.js";

/** A press lasts at least a video frame of emulated time, however closely its release follows. */
const PRESS_MS = 20;
const RELEASE_MS = 2;
/** Input behind a longer line would arrive too late to mean anything. */
const MAX_BACKLOG = 200;
/** These decide what later keys mean, so they count on a stopped CPU too. */
const SHIFTING = /^(Shift|Control|Alt)|Lock$/;

/** One person's keyboard and mouse. Only a running program gets ordinary presses, but whatever went down comes up. */
export class Hands {
  /** The release of each key and button that is down. */
  readonly #held = new Map<string, InputEvent>();
  readonly #order = new SerialQueue();

  constructor(
    private readonly input: InputQueue,
    private readonly isRunning: () => boolean,
  ) {}

  perform(gesture: Gesture): Promise<void> {
    return this.#order.run(async () => {
      if (gesture.type === "release") return this.#release([...this.#held.keys()]);
      if (gesture.type === "button") {
        const { button } = gesture;
        return this.#change(button, gesture.down, (down) => ({ type: "btn", data: { button, down } }));
      }
      if (gesture.type === "key") {
        const name = KEY_NAMES.get(gesture.code);
        if (name === undefined) return;
        const key = { type: "qcode", data: name } as const;
        return this.#change(
          gesture.code,
          gesture.down,
          (down) => ({ type: "key", data: { down, key } }),
          gesture.locks,
        );
      }
      const type = gesture.type === "point" ? "abs" : "rel";
      if (!this.isRunning()) return;
      await this.#offer(
        (["x", "y"] as const).map((axis) => ({
          event: { type, data: { axis, value: gesture[axis] } },
          pauseMs: 0,
          live: true,
        })),
      );
    });
  }

  async #change(
    id: string,
    down: boolean,
    event: (down: boolean) => InputEvent["event"],
    locks?: number,
  ): Promise<void> {
    if (!down) return this.#release([id]);
    // The emulated keyboard repeats a held key by itself.
    if (this.#held.has(id) || !(this.isRunning() || SHIFTING.test(id))) return;
    await this.#offer([{ event: event(true), pauseMs: PRESS_MS, live: true, locks }]);
    this.#held.set(id, { event: event(false), pauseMs: RELEASE_MS });
  }

  async #release(ids: readonly string[]): Promise<void> {
    const events = ids.flatMap((id) => this.#held.get(id) ?? []);
    for (const id of ids) this.#held.delete(id);
    if (events.length > 0) await this.input.send(events);
  }

  async #offer(events: readonly InputEvent[]): Promise<void> {
    if ((await this.input.backlog()).events > MAX_BACKLOG)
      throw new RetroError(
        "busy",
        "peer",
        "The program has not taken the earlier input, so this is dropped.",
      );
    await this.input.send(events);
  }
}
