import { RetroError } from "@retro/core";
import { FLAGS } from "@retro/x86";
import { ADDRESS, FRAME_DRAWERS, TEXT_MODES } from "../emulator/build.js";
import type { Dosbox } from "../emulator/dosbox.js";
import { FIRST_EGA_MACHINE, VGA } from "../emulator/structures.js";
import type { Clock } from "./clock.js";
import type { Frame } from "./frame.js";
import { LargeFrames } from "./large-frames.js";

/** DOSBox waits 50 ms after a mode change, and a new start address shows a frame late. */
const SETTLING_MS = 120;
const LONGEST_FRAME_MS = 40;
const CRTC = { registers: 25, start: 0x0c, cursor: 0x0e, basicRegisters: 16 };

/** Pictures of the screen, drawn by DOSBox's own video emulation. */
export class Display {
  readonly #idleDecoder: number;
  readonly #large: LargeFrames;
  #ticksLeft: number | undefined;
  #drewLastFrame = false;
  #msSinceDrawing = Infinity;
  /** What the card shows, which the BIOS does not know when a program sets the card up by itself. */
  graphics = false;

  constructor(
    private readonly dosbox: Dosbox,
    private readonly clock: Clock,
  ) {
    this.#idleDecoder = dosbox.pointerTo(0, 1, () => {
      dosbox.heap.set32(ADDRESS.cycles, 0);
      return 0;
    });
    this.#large = new LargeFrames(dosbox);
    // Nobody is watching, so finished frames need not be converted and sent anywhere.
    dosbox.intercept("GFX_EndUpdate", (end) => () => end(0));
    for (const name of ["VGA_SetMode", "VGA_SetModeNow"] as const) {
      dosbox.intercept(name, (set) => (mode) => {
        this.graphics = !TEXT_MODES.includes(mode);
        set(mode);
      });
    }
    for (const name of FRAME_DRAWERS) {
      dosbox.intercept(name, (draw) => (lines) => {
        this.#drewLastFrame = (this.#ticksLeft ?? Infinity) <= LONGEST_FRAME_MS;
        if (!this.capturing) this.#msSinceDrawing = 0;
        draw(lines);
      });
    }
  }

  /** True during the emulated time that `capture` borrows, in which nothing outside the heap may change. */
  get capturing(): boolean {
    return this.#ticksLeft !== undefined;
  }

  /** Once every emulated millisecond. */
  tick(): void {
    if (this.#ticksLeft === undefined) this.#msSinceDrawing++;
    else {
      this.#ticksLeft--;
      if (this.#large.needed) this.#large.divert();
    }
  }

  /** The registers of an EGA or VGA. Of an older card's 16, only the start and cursor addresses. */
  crtc(): Buffer {
    const { heap } = this.dosbox;
    if (heap.u32(ADDRESS.machineKind) >= FIRST_EGA_MACHINE)
      return Buffer.from(heap.bytes.subarray(VGA.crtc, VGA.crtc + CRTC.registers));
    const registers = Buffer.alloc(CRTC.basicRegisters);
    registers.writeUInt16BE(heap.u16(VGA.startAddress), CRTC.start);
    registers.writeUInt16BE(heap.u16(VGA.cursorAddress), CRTC.cursor);
    return registers;
  }

  /** What a running card has drawn, up to a frame behind video memory. Much cheaper than `capture`, but not always there. */
  glance(): Frame | undefined {
    return this.#msSinceDrawing <= LONGEST_FRAME_MS && !this.#large.needed ? this.#surface() : undefined;
  }

  /** Drawing takes emulated time. So the machine runs on without its CPU, and then all of that is undone. */
  capture(): Frame {
    const { heap, images } = this.dosbox;
    return images.undoing(() => {
      heap.set32(ADDRESS.decoder, this.#idleDecoder);
      this.dosbox.function("CPU_SetFlags")(0, FLAGS.if);
      this.#ticksLeft = SETTLING_MS;
      this.#drewLastFrame = false;
      try {
        this.clock.racing(() => {
          while ((this.#ticksLeft ?? 0) > 0) this.dosbox.function("Normal_Loop")();
        });
      } finally {
        this.#ticksLeft = undefined;
      }
      if (!this.#drewLastFrame) {
        throw new RetroError(
          "unsupported",
          "caller",
          "The video card puts out no picture as the program has set it up.",
        );
      }
      return this.#large.needed ? this.#large.take() : this.#surface();
    });
  }

  #surface(): Frame {
    const { heap } = this.dosbox;
    const [width, height] = [heap.u32(ADDRESS.surfaceWidth), heap.u32(ADDRESS.surfaceHeight)];
    const surface = heap.u32(ADDRESS.surfacePointer);
    const data = Buffer.alloc(width * height * 3);
    const { bytes } = heap;
    for (let from = surface, to = 0; to < data.length; from += 4, to += 3) {
      data[to] = bytes[from] ?? 0;
      data[to + 1] = bytes[from + 1] ?? 0;
      data[to + 2] = bytes[from + 2] ?? 0;
    }
    return { width, height, data };
  }
}
