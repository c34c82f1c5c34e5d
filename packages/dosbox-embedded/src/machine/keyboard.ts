import { ADDRESS } from "../emulator/build.js";
import type { Dosbox } from "../emulator/dosbox.js";
import { KEYBOARD } from "../emulator/structures.js";
import { BIOS_DATA } from "./bios-data.js";
import type { Cpu } from "./cpu.js";
import type { Memory } from "./memory.js";

const RING_BYTES = 32;
const KEY_VECTOR_SEGMENT = 9 * 4 + 2;
const BIOS_SEGMENT = 0xf000;
/** Each goes down and comes up at once, and sends nothing when it is let go. */
const PAUSE_CODES = [0xe1, 0x1d, 0x45, 0xe1, 0x9d, 0xc5];
const BREAK_CODES = [0xe0, 0x46, 0xe0, 0xc6];
const BREAK_KEY = 0x46;
const RELEASED = 0x80;
const AFTER_E0 = 2;
const BREAK_PRESSED = 0x80;
/** DOSBox's BIOS does nothing about this code but forget the prefix. */
const ACKNOWLEDGE = 0xfa;
/** The BIOS's handler ends this far behind its callback. What is put there is INT 1Bh, and a jump back. */
const SPARE_ROM = 0x12;
const CALL_BREAK_HANDLER = Uint8Array.of(0xcd, 0x1b, 0xeb, -(SPARE_ROM + 4));
/** Scan codes, and the keys that a PC's BIOS makes of them with Alt. DOSBox's lacks these: Enter and Tab. */
const ALT_KEYS = [
  [0x1c, 0x1cf0],
  [0x0f, 0xa500],
] as const;
/** The lock bits are Scroll, Num and Caps, in that order. */
const LOCK_BITS = 7;
const LOCKS_IN_SHIFT_FLAGS = 4;

/** DOSBox's keyboard, and what its BIOS lacks of a PC's. */
export class Keyboard {
  constructor(
    private readonly dosbox: Dosbox,
    private readonly cpu: Cpu,
    private readonly memory: Memory,
  ) {
    dosbox.intercept("IRQ1_Handler", (handle) => () => {
      const code = cpu.register("eax") & 0xff;
      if ((code & ~RELEASED) === BREAK_KEY && cpu.read(BIOS_DATA.keyboardStatus, 1) & AFTER_E0) {
        dosbox.heap.bytes[ADDRESS.registers] = ACKNOWLEDGE;
        if (code === BREAK_KEY) this.#serveBreak();
      }
      return handle();
    });
  }

  /** Scan codes are still on their way. */
  get busy(): boolean {
    return this.dosbox.heap.u32(ADDRESS.keyboardBacklog) > 0;
  }

  get unreadKeys(): number {
    const { heap } = this.dosbox;
    const ram = heap.u32(ADDRESS.ramPointer);
    return ((heap.u16(ram + BIOS_DATA.keyTail) - heap.u16(ram + BIOS_DATA.keyHead)) & (RING_BYTES - 1)) / 2;
  }

  /** The program has a handler of its own for the keyboard's interrupt. */
  get hooked(): boolean {
    const { heap } = this.dosbox;
    return heap.u16(heap.u32(ADDRESS.ramPointer) + KEY_VECTOR_SEGMENT) !== BIOS_SEGMENT;
  }

  /** The key that was pressed last, if it is still down. */
  get repeating(): number | undefined {
    return this.dosbox.heap.u32(KEYBOARD.repeating) || undefined;
  }

  change(code: number, down: boolean): void {
    this.dosbox.function("KEYBOARD_AddKey")(code, Number(down));
  }

  pressPause(withCtrl: boolean): void {
    for (const code of withCtrl ? BREAK_CODES : PAUSE_CODES) this.dosbox.function("KEYBOARD_AddBuffer")(code);
  }

  completeKeyTable(): void {
    for (const [code, key] of ALT_KEYS)
      this.dosbox.heap.bytes.writeUInt16LE(key, KEYBOARD.altKeys + code * 8);
  }

  setLocks(locks: number): void {
    const { heap } = this.dosbox;
    const set = (address: number, shift: number): void => {
      const at = heap.u32(ADDRESS.ramPointer) + address;
      heap.bytes[at] = (heap.u8(at) & ~(LOCK_BITS << shift)) | ((locks & LOCK_BITS) << shift);
    };
    set(BIOS_DATA.shiftFlags, LOCKS_IN_SHIFT_FLAGS);
    set(BIOS_DATA.keyboardLights, 0);
  }

  /** Leaves only a zero in the BIOS's buffer, sets the break flag, and has INT 1Bh called. */
  #serveBreak(): void {
    const { cpu, dosbox, memory } = this;
    const start = memory.read(BIOS_DATA.keyRingStart, 2);
    memory.write(BIOS_DATA.keyHead, Buffer.concat([start, start]));
    memory.write(BIOS_DATA.breakFlag, Uint8Array.of(BREAK_PRESSED));
    dosbox.function("BIOS_AddKeyToBuffer")(0);
    memory.write(cpu.pc() + SPARE_ROM, CALL_BREAK_HANDLER);
    cpu.write({ ...cpu.registers(), eip: cpu.register("eip") + SPARE_ROM });
  }
}
