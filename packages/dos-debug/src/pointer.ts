import { badArgument } from "@retro/core";
import { enlarge, type Picture } from "@retro/pc-video";
import type { Backend, InputEvent, InputQueue, MouseStatus } from "./backends/backend.js";
import { capture } from "./display.js";
import {
  both,
  couldBePointer,
  covers,
  type Gearing,
  gearingOf,
  type Pair,
  patchesIn,
} from "./pointer-sight.js";

const ABSOLUTE_RANGE = 0x7fff;
/** Emulated time for the program to draw its pointer anew. */
const REDRAW_MS = 120;
/** The trial moves are each this part of the screen, at a pixel to the mickey. */
const TRIAL_SHARE = 1 / 5;

/** How a move turned out. */
export interface Placing {
  /** Why the pointer is not known to be there. */
  doubt?: string;
  /** It is known to be elsewhere. */
  missed?: boolean;
}

const UNSEEN: Placing = {
  doubt:
    "The program moves a pointer of its own by the mouse's motion, and that was not seen to arrive. Check in a picture.",
};

interface Target {
  /** In QMP's units. */
  value: Pair;
  /** In the emulator's own picture. */
  pixel: Pair;
  before: Picture;
}

/** Puts the program's pointer on a pixel, and finds out whether it got there. */
export class Pointer {
  /** For a drag, which cannot start from the corner again. */
  #steered: { gearing: Gearing; mickeys: Pair } | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly input: InputQueue,
    private readonly status: () => Promise<MouseStatus>,
  ) {}

  /** `x` and `y` are a screenshot's. `deliver` sends events, and tells whether the machine has taken them and runs on. */
  async place(x: number, y: number, running: boolean, deliver: Deliver): Promise<Placing> {
    const target = await this.#target([x, y]);
    const steered = this.#steered;
    this.#steered = undefined;
    const first = await this.status();
    if (running && followsMotion(first) && first.dragging && steered)
      return this.#drag(target, steered, deliver);
    if (running && followsMotion(first) && !first.dragging) return this.#steer(target, deliver);

    const runsOn = await deliver(pointing(target));
    const status = await this.status();
    // That the move still waits is told with the rest of the input.
    if ((await this.input.backlog()).presses > 0) return {};
    if (status.follows === "nothing") return { doubt: "The program has not used the mouse driver yet." };
    if (runsOn && followsMotion(status) && !status.dragging) return this.#steer(target, deliver);
    return this.#judge(target);
  }

  async #target(place: Pair): Promise<Target> {
    const before = await capture(this.backend);
    const { width, height } = enlarge(before);
    if (place[0] >= width || place[1] >= height)
      throw badArgument(`The screenshot is ${width} by ${height} pixels.`);
    const [shown, drawn] = [[width, height] as const, [before.width, before.height] as const];
    return {
      value: both((axis) => Math.round(((place[axis] + 0.5) * ABSOLUTE_RANGE) / shown[axis])),
      pixel: both((axis) => Math.floor((place[axis] * drawn[axis]) / shown[axis])),
      before,
    };
  }

  /** The driver's position stays on the target meanwhile, so a program that goes by that notices nothing. */
  async #steer(target: Target, deliver: Deliver): Promise<Placing> {
    const { width, height } = target.before;
    const step = both((axis) => Math.round((axis ? height : width) * TRIAL_SHARE));
    const trials: Picture[] = [];
    for (const by of [[0, 0] as const, step, step]) {
      if (!(await deliver(pointing(target, { by, fromCorner: trials.length === 0 })))) break;
      trials.push(await capture(this.backend));
    }
    const [corner, near, far] = trials;
    const gearing = corner && near && far && gearingOf(corner, near, far, step);
    const blindly = async (): Promise<Placing> =>
      (await deliver(pointing(target))) ? this.#judge(target) : UNSEEN;
    if (!gearing) return blindly();

    const mickeys = mickeysTo(target, gearing);
    if (!(await deliver(pointing(target, { by: mickeys, fromCorner: true })))) return UNSEEN;
    const patches = patchesIn(await capture(this.backend), trials);
    const arrived = patches.some(
      (patch) => covers(patch, target.pixel) && (gearing.sure || couldBePointer(patch)),
    );
    if (!arrived && !gearing.sure) return blindly();
    this.#steered = { gearing, mickeys };
    if (arrived) return {};
    return {
      missed: true,
      doubt: "The program's own pointer moves with the mouse, but did not come to this place.",
    };
  }

  async #drag(target: Target, from: { gearing: Gearing; mickeys: Pair }, deliver: Deliver): Promise<Placing> {
    const mickeys = mickeysTo(target, from.gearing);
    const by = both((axis) => mickeys[axis] - from.mickeys[axis]);
    this.#steered = { ...from, mickeys };
    if (!(await deliver(pointing(target, { by, fromCorner: false })))) return UNSEEN;
    const patches = patchesIn(await capture(this.backend), [target.before]);
    return !by.some(Boolean) || patches.some((patch) => covers(patch, target.pixel)) ? {} : UNSEEN;
  }

  /** For a program whose pointer has not been seen to follow motion. */
  async #judge(target: Target): Promise<Placing> {
    const { follows, inPlace } = await this.status();
    if (follows === "motion") {
      const patches = patchesIn(await capture(this.backend), [target.before]);
      return patches.some((patch) => couldBePointer(patch) && covers(patch, target.pixel)) ? {} : UNSEEN;
    }
    if (inPlace) return {};
    return {
      missed: true,
      doubt:
        "The pointer is not at this place: it lies outside the range that the program has set, or the program moved it away.",
    };
  }
}

type Deliver = (events: InputEvent[]) => Promise<boolean>;

const followsMotion = ({ follows }: MouseStatus): boolean => follows === "motion" || follows === "either";

function mickeysTo({ pixel }: Target, { origin, scale }: Gearing): Pair {
  return both((axis) => Math.ceil((pixel[axis] - origin[axis]) / scale[axis]));
}

function pointing({ value }: Target, motion?: InputEvent["motion"]): InputEvent[] {
  return [
    { event: { type: "abs", data: { axis: "x", value: value[0] } }, pauseMs: 0 },
    { event: { type: "abs", data: { axis: "y", value: value[1] } }, pauseMs: REDRAW_MS, motion },
  ];
}
