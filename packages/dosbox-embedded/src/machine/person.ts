import type { Input } from "./input.js";
import { type InputEvent, idOf, isPress, type Press } from "./input-events.js";

const MODIFIER = /^(shift|ctrl|alt)/;

const isModifier = (press: Press): boolean => press.type === "key" && MODIFIER.test(press.name ?? "");

/** What a person holds down. It is no part of a state: loading one does not move their fingers. */
export class Person {
  readonly #holding = new Map<number, Press>();

  constructor(private readonly input: Input) {}

  /** The events to put in line for these. A modifier that goes down and up during a stop comes to nothing. */
  admit(events: readonly InputEvent[], running: boolean): InputEvent[] {
    const first = running ? this.catchUp() : [];
    const admitted = events.filter((event) => {
      if (!isPress(event)) return true;
      const id = idOf(event);
      const wasHolding = this.#holding.delete(id);
      if (event.down && event.live) this.#holding.set(id, event);
      if (running || !isModifier(event)) return true;
      return event.down ? !event.live : !wasHolding || this.input.held.has(id);
    });
    return [...first, ...admitted];
  }

  /** The events that bring the machine in step: it lets go of what the person has, and takes up their modifiers. */
  catchUp(): InputEvent[] {
    const { held } = this.input;
    if (held.size + this.#holding.size === 0) return [];
    const letGo = [...held].filter(([id, press]) => press.live && !this.#holding.has(id));
    const takenUp = [...this.#holding].filter(([id, press]) => isModifier(press) && !held.has(id));
    return [...letGo.map(([, press]) => ({ ...press, down: false })), ...takenUp.map(([, press]) => press)];
  }
}
