import { ADDRESS } from "../emulator/build.js";
import type { Dosbox } from "../emulator/dosbox.js";
import type { Heap } from "../emulator/heap.js";
import { MOUSE, VGA } from "../emulator/structures.js";
import { BIOS_DATA } from "./bios-data.js";
import { coordinateAt } from "./mouse-range.js";

const IRQ = 12;
const MOVED = 1;
const SERVICE = { reset: 0, readMotion: 0x0b, softReset: 0x21 };
/** Where the 16-bit registers lie, from ADDRESS.registers. */
const REGISTER = { ax: 0, cx: 4, dx: 8, si: 24, di: 28 };
const USUAL_COLUMNS = 640;
const USUAL_LINES: Record<number, number> = { 15: 350, 16: 350, 17: 480, 18: 480 };
const CELL = 8;
const WIDE_CELL_COLUMNS = 40;
/** In mickeys: far enough to bring any pointer into the top left corner. */
const TO_THE_CORNER = 4096;
const LARGEST_PACKET = 128;
/** A program follows motion for this long after it has asked for it. */
const POLLING_MS = 1000;
/** How long the program gets to take one part of a motion. */
const PATIENCE_MS = 250;

type Pair = readonly [x: number, y: number];
const both = (make: (axis: 0 | 1) => number): Pair => [make(0), make(1)];

export interface Pointing {
  /** A fraction of the screen. */
  at: Pair;
  /** The mickeys that go with it, where the caller knows better than the driver's ratio. */
  motion?: { by: Pair; fromCorner: boolean } | undefined;
  /** A person's pointing goes on from the last, and anybody else's starts from the corner. */
  live: boolean;
}

export interface MouseState {
  used: boolean;
  pollingMs: number;
  /** The motion that the program has not read, while it is counted here and not by DOSBox. */
  mickeys: Pair | undefined;
  /** The last pointing, and the coordinates that it stood for. */
  pointed: { at: Pair; position: Pair } | undefined;
  /** The program's own pointer has been in the corner since it could last have moved by itself. */
  cornered: boolean;
  /** Mickeys yet to be sent: first towards the corner, then on. */
  toCorner: number;
  onwards: Pair;
  waitedMs: number;
}

/** What the program's pointer goes by. An event handler is given both the position and the motion. */
export type Following = "position" | "motion" | "either" | "nothing";

/**
 * Puts the program's pointer at a place on the screen. One that goes by motion is first pushed into
 * the top left corner, which is the only place where it can be known to be.
 */
export class Mouse {
  readonly #heap: Heap;
  #state: MouseState = {
    used: false,
    pollingMs: 0,
    mickeys: undefined,
    pointed: undefined,
    cornered: false,
    toCorner: 0,
    onwards: [0, 0],
    waitedMs: 0,
  };

  constructor(
    private readonly dosbox: Dosbox,
    private readonly showsGraphics: () => boolean,
  ) {
    this.#heap = dosbox.heap;
    dosbox.intercept("INT33_Handler", (serve) => () => {
      const service = this.#heap.u16(ADDRESS.registers + REGISTER.ax);
      const result = serve();
      this.#served(service);
      return result;
    });
    // A real driver gives a handler its running counts. DOSBox gives differences.
    dosbox.intercept("INT74_Handler", (serve) => () => {
      const wasInHandler = this.#heap.u8(MOUSE.inHandler);
      const result = serve();
      if (!wasInHandler && this.#heap.u8(MOUSE.inHandler)) this.#giveMickeys(REGISTER.si, REGISTER.di);
      return result;
    });
  }

  get busy(): boolean {
    const { toCorner, onwards } = this.#state;
    return toCorner > 0 || onwards.some(Boolean);
  }

  get following(): Following {
    if (this.#sendsPackets()) return "motion";
    if (this.#driverDraws()) return "position";
    if (this.#state.pollingMs > 0) return "motion";
    if (this.#heap.u16(MOUSE.handlerMask) & MOVED) return "either";
    return this.#state.used || this.#heap.u16(MOUSE.handlerMask) ? "position" : "nothing";
  }

  /** Whether the driver's position is the one last pointed at. The program's range or its own moves can keep it away. */
  get inPlace(): boolean {
    const position = this.#state.pointed?.position;
    return (
      position?.every((wanted, axis) => Math.abs(this.#float(MOUSE.position, axis) - wanted) <= 1) ?? false
    );
  }

  get dragging(): boolean {
    return this.#heap.u8(MOUSE.buttons) !== 0;
  }

  point({ at, motion, live }: Pointing): void {
    const state = this.#state;
    const before = state.pointed?.at ?? at;
    const position = both((axis) => this.#coordinate(axis, at[axis]));
    for (const axis of [0, 1] as const) {
      const [least, greatest] = this.#sendsPackets() ? [0, Infinity] : this.#range(axis);
      const within = Math.min(Math.max(position[axis], least), greatest);
      this.#heap.bytes.writeFloatLE(within, MOUSE.position + axis * 4);
    }
    state.pointed = { at, position };
    state.mickeys ??= [0, 0];
    const mayBeLost = this.#mayFollowMotion() && !this.dragging && !(live && state.cornered);
    const fromCorner = motion?.fromCorner ?? mayBeLost;
    // A game that turns with the mouse has no corner, so a person's push is no longer than the screen.
    const toCorner = live ? Math.max(this.#mickeysTo(0, 1), this.#mickeysTo(1, 1)) : TO_THE_CORNER;
    if (fromCorner) Object.assign(state, { toCorner, onwards: [0, 0], cornered: true });
    const by =
      motion?.by ??
      both(
        (axis) => this.#mickeysTo(axis, at[axis]) - (fromCorner ? 0 : this.#mickeysTo(axis, before[axis])),
      );
    state.onwards = both((axis) => state.onwards[axis] + by[axis]);
    this.#report([0, 0]);
    this.dosbox.function("DrawCursor")();
  }

  /** DOSBox's own handling: by pixels, or to a fraction of the screen as version 1 states recorded it. */
  move(x: number, y: number, relative: boolean): void {
    if (this.#state.mickeys) this.#heap.bytes.fill(0, MOUSE.mickeys, MOUSE.mickeys + 8);
    Object.assign(this.#state, { mickeys: undefined, pointed: undefined, cornered: false });
    this.dosbox.function("legalstub$mouseMove")(x, y, Number(relative), 0, 0);
  }

  changeButton(button: number, down: boolean): void {
    this.dosbox.function("legalstub$mouseButton")(button, Number(down), 0, 0);
  }

  /** Once every emulated millisecond. */
  tick(): void {
    const state = this.#state;
    if (state.pollingMs > 0) state.pollingMs--;
    if (!this.busy) return;
    if (!this.#mayFollowMotion() || this.#hasTakenMotion()) this.#sendMotion();
    else if (++state.waitedMs > PATIENCE_MS)
      Object.assign(state, { toCorner: 0, onwards: [0, 0], cornered: false, waitedMs: 0 });
  }

  save(): MouseState {
    return { ...this.#state };
  }

  restore(state: MouseState): void {
    this.#state = { ...state };
  }

  #served(service: number): void {
    const state = this.#state;
    state.used = true;
    if (service === SERVICE.readMotion) {
      state.pollingMs = POLLING_MS;
      this.#giveMickeys(REGISTER.cx, REGISTER.dx);
    } else if (service === SERVICE.reset || service === SERVICE.softReset) {
      Object.assign(state, { pollingMs: 0, pointed: undefined, cornered: false });
    } else return;
    state.mickeys &&= [0, 0];
  }

  #giveMickeys(...registers: Pair): void {
    for (const [axis, count] of this.#state.mickeys?.entries() ?? [])
      this.#heap.bytes.writeUInt16LE(count & 0xffff, ADDRESS.registers + (registers[axis] ?? 0));
  }

  #mayFollowMotion(): boolean {
    return this.following === "motion" || this.following === "either";
  }

  #hasTakenMotion(): boolean {
    const { pollingMs, mickeys = [] } = this.#state;
    if (this.#sendsPackets() || pollingMs === 0)
      return this.#heap.u8(MOUSE.events) === 0 && !this.#heap.u8(MOUSE.inHandler);
    return !mickeys.some(Boolean);
  }

  /** Windows speeds up all but the slowest motion, so packets lead onwards by single mickeys. */
  #sendMotion(): void {
    const state = this.#state;
    const inPackets = this.#sendsPackets();
    state.waitedMs = 0;
    if (state.toCorner > 0) {
      const part = inPackets ? LARGEST_PACKET : state.toCorner;
      state.toCorner = Math.max(state.toCorner - part, 0);
      this.#report([-part, -part]);
    } else {
      const part = inPackets ? both((axis) => Math.sign(state.onwards[axis])) : state.onwards;
      state.onwards = both((axis) => state.onwards[axis] - part[axis]);
      this.#report(part);
    }
  }

  #report(motion: Pair): void {
    const { bytes } = this.#heap;
    const { mickeys = [0, 0] } = this.#state;
    this.#state.mickeys = both((axis) => mickeys[axis] + motion[axis]);
    // DOSBox makes a packet of the difference from the position at the last.
    for (const axis of [0, 1] as const) {
      const last = this.#float(MOUSE.position, axis) - motion[axis];
      bytes.writeUInt16LE(last & 0xffff, MOUSE.ps2Position + axis * 2);
    }
    if (bytes[MOUSE.events] === 0) {
      bytes.set([MOVED, this.#heap.u8(MOUSE.buttons)], MOUSE.event);
      bytes[MOUSE.events] = 1;
    }
    this.dosbox.function("PIC_ActivateIRQ")(IRQ);
  }

  #mickeysTo(axis: 0 | 1, fraction: number): number {
    const pixels = this.#pixels(axis);
    if (this.#sendsPackets()) return Math.min(Math.floor(fraction * pixels), pixels - 1);
    return Math.floor(this.#coordinate(axis, fraction) * this.#float(MOUSE.mickeysPerPixel, axis));
  }

  #coordinate(axis: 0 | 1, fraction: number): number {
    const bios = (address: number): number => this.#heap.u8(this.#heap.u32(ADDRESS.ramPointer) + address);
    if (!this.showsGraphics()) {
      // CGA and Hercules BIOSes leave the count of rows at zero.
      const cells = axis === 0 ? bios(BIOS_DATA.columns) : (bios(BIOS_DATA.lastRow) || 24) + 1;
      const size = axis === 0 && cells <= WIDE_CELL_COLUMNS ? CELL * 2 : CELL;
      return Math.min(Math.floor(fraction * cells), cells - 1) * size;
    }
    const [least, greatest] = this.#range(axis);
    const usual = axis === 0 ? USUAL_COLUMNS : (USUAL_LINES[bios(BIOS_DATA.videoMode)] ?? 200);
    return coordinateAt(
      fraction,
      { least, greatest, usual, pixels: this.#pixels(axis) },
      this.#driverDraws(),
    );
  }

  #pixels(axis: 0 | 1): number {
    return this.#heap.u32(axis === 0 ? VGA.width : VGA.height);
  }

  #range(axis: 0 | 1): Pair {
    return both((end) => this.#heap.bytes.readInt16LE(MOUSE.range + axis * 4 + end * 2));
  }

  #float(pair: number, axis: number): number {
    return this.#heap.bytes.readFloatLE(pair + axis * 4);
  }

  #driverDraws(): boolean {
    return this.#heap.u16(MOUSE.hidden) === 0 && !this.#heap.u8(MOUSE.cannotDraw);
  }

  #sendsPackets(): boolean {
    return this.#heap.u8(MOUSE.ps2Enabled) !== 0 && !(this.#heap.u16(MOUSE.handlerMask) & MOVED);
  }
}
