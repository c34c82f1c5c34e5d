export interface StackTop {
  ss: number;
  sp: number;
  /** The word at SS:SP: after a call and before a return, the low half of the return address. */
  word: number;
}

/** `frame` leaves the routine where tracking began, `callee` comes back to it, and `other` does neither. */
export type ReturnKind = "frame" | "callee" | "other";

/**
 * The calls that are under way, each with its place on the stack. Counting calls and returns is not
 * enough: DOS code pops return addresses, switches stacks and leaves handlers without returning.
 */
export class FrameTracker<Call extends StackTop = StackTop> {
  readonly #calls: Call[] = [];

  constructor(private readonly start: Omit<StackTop, "word">) {}

  /** The outermost first. */
  get calls(): readonly Call[] {
    return this.#calls;
  }

  /** A call or an interrupt has just pushed its return address. */
  entered(top: Call): void {
    // The same call from the same depth shows that the earlier one was left without a return.
    for (let index = this.#calls.length - 1; index >= 0; index--) {
      const call = this.#calls[index];
      if (call?.ss !== top.ss) continue;
      if (call.sp > top.sp) break;
      if (call.sp === top.sp && call.word === top.word) this.end(index);
    }
    this.#calls.push(top);
  }

  /** The call at this index is over, and so are those that it made. */
  end(index: number): void {
    while (this.#calls.length > index) this.#calls.pop();
  }

  /** A return is about to run. It ends the calls that the stack has risen past. */
  returning(top: StackTop): ReturnKind {
    const ended = this.#unwind(top.ss, top.sp);
    if (this.#calls.length > 0) return "other";
    if (ended.some((call) => call.sp === top.sp || call.word === top.word)) return "callee";
    return top.ss === this.start.ss && top.sp < this.start.sp ? "other" : "frame";
  }

  /** Forgets the calls whose slot is at or below `sp`, and whatever they called on other stacks. */
  #unwind(ss: number, sp: number): Call[] {
    let keep = this.#calls.length;
    for (let index = keep - 1; index >= 0; index--) {
      const call = this.#calls[index];
      if (call?.ss !== ss) continue;
      if (call.sp > sp) break;
      keep = index;
    }
    return this.#calls.splice(keep);
  }
}
