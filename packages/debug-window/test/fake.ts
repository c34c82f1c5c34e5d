import type { Gesture, Live, RunState } from "@retro/debugger";
import type { ShownMachine } from "../src/index.js";

/** A machine that keeps what is done to it. */
export class FakeMachine implements ShownMachine {
  readonly gestures: Gesture[] = [];
  watchers = 0;
  peeks = 0;
  readonly #listeners = new Set<() => void>();
  #state: RunState = "running";
  readonly target: ShownMachine["target"];
  readonly execution: ShownMachine["execution"];

  constructor(readonly title: string) {
    const live: Live = {
      controls: { mouse: true, joystick: true },
      frame: async (known) => ({ tag: title, png: known === title ? undefined : Buffer.from(title) }),
      perform: async (gesture) => void this.gestures.push(gesture),
      watch: () => {
        this.watchers++;
        return () => void this.watchers--;
      },
    };
    const state = (): RunState => this.#state;
    this.target = {
      live,
      onChange: (listener) => {
        this.#listeners.add(listener);
        return () => this.#listeners.delete(listener);
      },
    };
    this.execution = {
      get state() {
        return state();
      },
      peek: async () => ({ state: state(), address: `peek ${++this.peeks}` }),
      halt: async () => this.become("stopped"),
      resume: async () => this.become("running"),
    };
  }

  become(state: RunState): void {
    this.#state = state;
    for (const listener of this.#listeners) listener();
  }
}
