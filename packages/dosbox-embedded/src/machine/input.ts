import { RetroError } from "@retro/core";
import { type InputEvent, idOf, isPress, type Press } from "./input-events.js";
import type { Keyboard } from "./keyboard.js";
import type { Mouse } from "./mouse.js";

const MAX_QUEUED_EVENTS = 100_000;
/** A program that has left this many keys unread gets no more; the ring loses the sixteenth. */
const MAX_UNREAD_KEYS = 14;
/** A program that leaves them unread for this long, and has its own handler, is taken to go by scan codes. */
const IGNORING_MS = 1000;

export interface InputState {
  queue: InputEvent[];
  pauseMs: number;

  held: Press[];
  locks: number | undefined;
  ringFullMs: number;
}

const isLivePoint = (event: InputEvent | undefined): boolean => event?.type === "point" && event.live;

/** Keyboard and mouse events, handed over in order and in emulated time, as fast as the guest takes them. */
export class Input {
  #queue: InputEvent[] = [];
  #pauseMs = 0;
  #held = new Map<number, Press>();
  /** The person's locks as the BIOS was last told them. Until they change, a program may set its own. */
  #locks: number | undefined;
  #ringFullMs = 0;

  constructor(
    private readonly keyboard: Keyboard,
    private readonly mouse: Mouse,
  ) {}

  /** `events` also counts the pause after the last one; `presses` leaves out releases. */
  get backlog(): { events: number; presses: number } {
    const moving = Number(this.mouse.busy);
    return {
      events: this.#queue.length + Number(this.#pauseMs > 0) + moving,
      presses: this.#queue.filter((event) => !isPress(event) || event.down).length + moving,
    };
  }

  /** What is down once the line is empty. */
  get held(): ReadonlyMap<number, Press> {
    return this.#held;
  }

  requireRoom(events: number): void {
    if (this.#queue.length + events > MAX_QUEUED_EVENTS) {
      throw new RetroError("too-large", "caller", `At most ${MAX_QUEUED_EVENTS} input events can wait.`);
    }
  }

  enqueue(events: readonly InputEvent[]): void {
    for (const event of events) {
      if (event.type === "key" && event.name === "pause") {
        const withCtrl = [...this.#held.values()].some(
          (held) => held.type === "key" && held.name?.startsWith("ctrl"),
        );
        if (event.down) this.#queue.push({ type: "pause-key", withCtrl, pauseMs: event.pauseMs });
        continue;
      }
      if (isLivePoint(event) && isLivePoint(this.#queue.at(-1))) this.#queue.pop();
      this.#queue.push(event);
      if (!isPress(event)) continue;
      if (event.down) this.#held.set(idOf(event), event);
      else this.#held.delete(idOf(event));
    }
  }

  tick(): void {
    const event = this.#queue[0];
    this.#ringFullMs = this.keyboard.unreadKeys >= MAX_UNREAD_KEYS ? this.#ringFullMs + 1 : 0;
    this.mouse.tick();
    // A person's next move joins the one that is under way.
    if (this.mouse.busy && !isLivePoint(event)) return;
    if (this.#pauseMs > 0 && --this.#pauseMs > 0) return;
    if (!event || this.#mustWait(event)) return;
    this.#queue.shift();
    this.#deliver(event);
    this.#pauseMs = event.pauseMs;
  }

  save(): InputState {
    return {
      queue: [...this.#queue],
      pauseMs: this.#pauseMs,
      held: [...this.#held.values()],
      locks: this.#locks,
      ringFullMs: this.#ringFullMs,
    };
  }

  restore({ queue, pauseMs, held, locks, ringFullMs }: InputState): void {
    this.#ringFullMs = ringFullMs;
    this.#queue = [...queue];
    this.#pauseMs = pauseMs;
    this.#locks = locks;
    this.#held = new Map(held.map((press) => [idOf(press), press]));
    // All that a version 1 state tells of the keys that a person held.
    const code = this.keyboard.repeating;
    const isKnown = (event: InputEvent): boolean => isPress(event) && idOf(event) === code;
    if (code !== undefined && ![...held, ...queue].some(isKnown))
      this.#held.set(code, { type: "key", code, down: true, live: true, pauseMs: 0 });
  }

  /** Only a key press may add to the BIOS ring. */
  #mustWait(event: InputEvent): boolean {
    if (event.type === "pause-key") return this.keyboard.busy;
    if (event.type !== "key" || !event.down) return false;
    const needsRoom = !event.live && !(event.raw && this.keyboard.hooked && this.#ringFullMs > IGNORING_MS);
    return this.keyboard.busy || (needsRoom && this.#ringFullMs > 0);
  }

  #deliver(event: InputEvent): void {
    const { keyboard, mouse } = this;
    if (event.type === "key") this.#deliverKey(event);
    else if (event.type === "pause-key") keyboard.pressPause(event.withCtrl);
    else if (event.type === "button") mouse.changeButton(event.button, event.down);
    else if (event.type === "point") mouse.point(event);
    else mouse.move(event.x, event.y, event.relative);
  }

  #deliverKey({ code, down, name, locks }: Press & { type: "key" }): void {
    if (name) this.keyboard.completeKeyTable();
    if (name?.endsWith("_lock")) this.#locks = undefined;
    else if (down && locks !== undefined && locks !== this.#locks) {
      this.keyboard.setLocks(locks);
      this.#locks = locks;
    }
    this.keyboard.change(code, down);
  }
}
