// The one rule for where "step over" and "step out" end: where the caller goes on.
//
// A call is over when control comes to the address behind it, whatever has become of the stack, or
// comes to the end of its inline data with the stack as it was. Inner calls are matched first, which
// takes care of recursion. Any other return or computed jump is judged by the stack: below an open
// call it is that call's own business, and above, control has left for somewhere else.

import {
  beginsWithPop,
  calleeBeforeData,
  callOfEntry,
  isBehindCall,
  isBehindDosCall,
  isBehindStackLoad,
  isOverlayCall,
  isOverlayManagerReturn,
  isOverlayReturnTrap,
  MAX_INLINE_DATA,
  type Place,
  topWord,
} from "./call-sites.js";
import { type Call, callFrom, endsAt, innermostWhere, isAtLevel, SHORT_JUMP, staysIn } from "./calls.js";
import { FrameTracker } from "./frames.js";
import { type CodeView, classify, type Opcode } from "./opcodes.js";

/** `unsure`: control has left in a way that may or may not be the caller going on. */
export type Arrival = "sure" | "unsure";

const MAX_SEARCHED_JUMPS = 8;

/**
 * Tell it of each instruction: `aboutToRun` before, and `reached` afterwards. Each method reads all
 * the memory that it needs before it changes anything, so `peek` may throw to have it called again.
 */
export class Follower {
  readonly #frames: FrameTracker<Call>;
  /** The call whose end is awaited. Unknown when stepping out from the middle of a routine. */
  #goal: Call | undefined;
  #lastKind: Opcode["kind"] = "other";
  #lastPlace: Place;
  /** The current routine has loaded SP, as a longjmp does, and made no call since. */
  #reloaded = false;
  /** The goal has popped its return address and passed control on, with this one in its place. */
  #relayReturn: number | undefined;
  #fixedJumps = 0;
  /** Where the starting routine was an overlay manager: SP at the entry of the routine that it has run. */
  #overlaidSp = Infinity;
  /** The calls of the starting routine itself, by `next`, with their `sp`. One may have been a setjmp. */
  readonly #ownCalls = new Map<number, number>();

  /** Through the call, interrupt, loop or repetition at `start`, which has `next` behind it. */
  static over(code: CodeView, start: Place, next: number): Follower {
    return new Follower(code, start, next);
  }

  /** Out of the current routine. */
  static out(code: CodeView, start: Place): Follower {
    const follower = new Follower(code, start);
    follower.#reloaded = isBehindStackLoad(code, start);
    const call = callOfEntry(code, start);
    if (call) {
      const site = { ...start, pc: call.site, offset: call.offset - (call.next - call.site), sp: call.sp };
      follower.#goal = { ...callFrom(site, "call", call.next), entry: start.pc };
    }
    return follower;
  }

  private constructor(
    private readonly code: CodeView,
    private readonly start: Place,
    private readonly next?: number,
  ) {
    this.#frames = new FrameTracker({ ss: start.ss, sp: start.sp + 1 });
    this.#lastPlace = start;
  }

  /** How many calls are open, besides the awaited one. */
  get depth(): number {
    return this.#frames.calls.length;
  }

  /** For speed: an instruction of kind `other` need not be told of, unless it raises SP or leads to such an address. */
  awaits(pc: number): boolean {
    const goal = this.#goal;
    return pc === this.next || pc === goal?.next || pc === goal?.site || pc === this.#innermost()?.next;
  }

  /** For speed: a `jump` counts as `other` while the innermost call's return address is still on this stack. */
  isDeepInCall(ss: number, sp: number): boolean {
    const call = this.#innermost();
    return call !== undefined && call.ss === ss && sp + 2 <= call.sp && call.kind !== "interrupt";
  }

  aboutToRun(at: Place, { kind, end }: Opcode): void {
    if (kind === "load-stack") this.#reloaded = true;
    else if (kind === "call" || (kind === "interrupt" && !isOverlayReturnTrap(this.code, at))) {
      const type = kind === "interrupt" && isOverlayCall(this.code, at) ? "overlay" : kind;
      if (this.next !== undefined && !this.#goal && this.depth === 0 && at.pc === this.start.pc)
        this.#goal = callFrom(at, type, this.next);
      else {
        if (this.depth === 0 && !this.#goal) this.#ownCalls.set(end, at.sp);
        this.#frames.entered(callFrom(at, type, end));
      }
      this.#reloaded = false;
    }
    this.#lastKind = kind;
    this.#lastPlace = at;
  }

  /** A hardware interrupt or an exception breaks in. The instruction at `at` has not run. */
  interrupted(at: Place): void {
    this.#frames.entered({ ...callFrom(at, "event", at.pc), unseen: true, reloaded: this.#reloaded });
    this.#lastKind = "other";
    this.#reloaded = false;
  }

  /** Instructions have run unreported, inside a call that was made with the stack of `caller`. */
  missed(caller: Place): void {
    const call = this.#innermost();
    if (call?.site === caller.pc && call.sp === caller.sp) call.unseen = true;
    else this.#frames.entered({ ...callFrom(caller, "call", caller.pc), unseen: true });
  }

  /** Whether to stop here. */
  reached(at: Place): Arrival | undefined {
    const arrival = this.#afterInstruction(at);
    this.#lastKind = "other";
    if (arrival) return arrival;

    const { calls } = this.#frames;
    const inner = calls.length > 0 ? calls[calls.length - 1] : undefined;
    if (inner && isAtLevel(inner, at)) {
      inner.popped = true;
      if (at.pc === inner.next) this.#end(calls.length - 1);
    }
    const goal = this.#goal;
    if (!goal) return at.pc === this.next && calls.every(({ popped }) => popped) ? "sure" : undefined;
    if (!isAtLevel(goal, at) || goal.entry === undefined) return undefined;
    goal.popped = true;
    if ((at.pc !== goal.next && at.pc !== goal.site) || this.#isInsideCall(at, 1)) return undefined;
    return at.pc === goal.next ? "sure" : "unsure";
  }

  #afterInstruction(at: Place): Arrival | undefined {
    switch (this.#lastKind) {
      case "call":
      case "interrupt": {
        const call = this.#innermost();
        if (call) call.entry ??= at.pc;
        return undefined;
      }
      case "jump":
        return this.#afterFixedJump(at);
      case "return":
      case "iret":
      case "jump-indirect":
      case "jump-table":
        return this.#afterComputedJump(at);
      default:
        return undefined;
    }
  }

  /** Such as an error exit that resets the stack, or drops its return address, and jumps to the main loop. */
  #afterFixedJump(at: Place): Arrival | undefined {
    const goal = this.#goal;
    if (this.#isInsideCall(at)) return undefined;
    const hasLeft = goal ? this.#jumpsOutOfGoal(goal, at) : this.#jumpsOutOfRoutine(at);
    return hasLeft && !this.#isIn("event") ? "unsure" : undefined;
  }

  #jumpsOutOfGoal(goal: Call, at: Place): boolean {
    if (!isAtLevel(goal, at) || at.pc === goal.next || staysIn(goal, this.#lastPlace.pc, at.pc)) return false;
    return this.#reloaded || (goal.kind !== "overlay" && Math.abs(at.pc - goal.site) <= MAX_INLINE_DATA);
  }

  #jumpsOutOfRoutine(at: Place): boolean {
    const { code, start } = this;
    const from = this.#lastPlace.pc;
    const skipsAhead = at.pc > from && at.pc <= from + SHORT_JUMP;
    if (this.#reloaded) return !skipsAhead && at.ss === start.ss && at.sp >= start.sp;
    // The search is slow, and a routine that drops its return address leaves soon.
    const entry = this.#fixedJumps < MAX_SEARCHED_JUMPS ? calleeBeforeData(code, at, from) : undefined;
    const hasLeft = entry !== undefined && beginsWithPop(code, entry);
    this.#fixedJumps++;
    return hasLeft;
  }

  #afterComputedJump(at: Place): Arrival | undefined {
    if (isOverlayReturnTrap(this.code, at)) return undefined;
    const goal = this.#goal;
    const { calls } = this.#frames;
    const index = innermostWhere(calls, (call) => endsAt(call, at));
    const inner = index < 0 ? undefined : calls[index];
    // A recursive routine may drop all its activations at once.
    if (inner && !(at.pc === goal?.next && isAtLevel(goal, at) && inner.sp < goal.sp)) {
      this.#end(index);
      return undefined;
    }
    if (goal && at.offset === this.#relayReturn && at.pc !== goal.next && isAtLevel(goal, at)) {
      goal.entry = at.pc;
      return undefined;
    }
    if (goal && endsAt(goal, at)) {
      // A floating-point emulator writes the real instruction over its INT, and that has yet to run.
      const runsAgain =
        at.pc === goal.site && goal.kind === "interrupt" && classify(this.code, at.pc).kind !== "jump";
      if (!runsAgain) return "sure";
      this.#goal = undefined;
      this.#frames.end(0);
      return undefined;
    }
    const arrival = this.#isInsideCall(at) ? undefined : this.#afterStrayJump(at);
    this.#reloaded = false;
    return arrival;
  }

  /** Control has come where no call that was seen would return, and no inner call is under way. */
  #afterStrayJump(at: Place): Arrival | undefined {
    const { code } = this;
    const goal = this.#goal;
    const behindCall = isBehindCall(code, at);
    // A handler may use a stack that lies higher.
    if (!behindCall && this.#isIn("event")) return undefined;
    if (at.ss !== (goal ?? this.start).ss && (goal || this.depth > 0)) {
      // Inside interrupts, DOS extenders and task switchers change stacks all the time, and come back.
      const isService = this.#isIn("event") || this.#isIn("interrupt") || goal?.kind === "interrupt";
      const resumesOther = isService ? isBehindDosCall(code, at) : behindCall;
      return resumesOther && this.#lastKind !== "jump-table" ? "unsure" : undefined;
    }
    return goal ? this.#strayFromGoal(goal, at, behindCall) : this.#strayFromRoutine(at, behindCall);
  }

  #strayFromGoal(goal: Call, at: Place, behindCall: boolean): Arrival | undefined {
    if (!isAtLevel(goal, at)) {
      if (goal.popped && this.#lastKind !== "jump-table") this.#relayReturn ??= topWord(this.code, at);
      this.#dropCallsBelow(at);
      return undefined;
    }
    const isReturn = this.#lastKind === "return" || this.#lastKind === "iret";
    if (!isReturn && staysIn(goal, this.#lastPlace.pc, at.pc)) return undefined;
    const staysInManager = goal.kind === "overlay" && !this.#reloaded && !(behindCall && at.sp > goal.sp);
    return staysInManager ? undefined : "unsure";
  }

  #strayFromRoutine(at: Place, behindCall: boolean): Arrival | undefined {
    const { code } = this;
    const [kind, from] = [this.#lastKind, this.#lastPlace];
    const entry = calleeBeforeData(code, at, from.pc);
    const popsAddress = entry !== undefined && beginsWithPop(code, entry);
    const intoOverlay =
      !behindCall &&
      kind === "return" &&
      isOverlayManagerReturn(code, from.pc - from.offset, topWord(code, at));
    const inManager =
      !behindCall && kind === "return" && isOverlayManagerReturn(code, at.pc - at.offset, at.offset);
    const longJump = this.#reloaded && this.depth > 0;
    const hasRisen = this.#dropCallsBelow(at) || at.sp > this.#overlaidSp;
    if (intoOverlay) {
      this.#overlaidSp = at.sp;
      return undefined;
    }

    if (longJump) return hasRisen && at.sp > (this.#ownCalls.get(at.pc) ?? -1) ? "unsure" : undefined;
    if (popsAddress) return "sure";
    if (kind === "jump-table" && !this.#reloaded) return undefined;
    if (behindCall) return "sure";
    if (kind !== "return" && kind !== "iret") return hasRisen && at.ss === from.ss ? "unsure" : undefined;
    const jumpsByPush = from.ss === this.start.ss && from.sp < this.start.sp;
    if (jumpsByPush || inManager) return undefined;
    return kind === "iret" || entry !== undefined ? "sure" : "unsure";
  }

  /** Returns whether the stack has also risen past where it was at the start. */
  #dropCallsBelow({ ss, sp, offset }: Place): boolean {
    return this.#frames.returning({ ss, sp, word: offset }) === "frame";
  }

  /** Whether the stack is at least `margin` bytes below the caller's level of some inner call. */
  #isInsideCall({ ss, sp }: Place, margin = 0): boolean {
    return innermostWhere(this.#frames.calls, (call) => call.ss === ss && sp + margin <= call.sp) >= 0;
  }

  #isIn(kind: Call["kind"]): boolean {
    return this.#frames.calls.some((call) => call.kind === kind && !call.popped);
  }

  #innermost(): Call | undefined {
    const { calls } = this.#frames;
    return calls.length > 0 ? calls[calls.length - 1] : this.#goal;
  }

  #end(index: number): void {
    this.#reloaded = this.#frames.calls[index]?.reloaded ?? false;
    this.#frames.end(index);
  }
}
