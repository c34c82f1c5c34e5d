import type { Backend } from "./backends/backend.js";

const SHIFT_FLAGS = 0x417;
const CAPS_LOCK = 0x40;
const RING = { pointers: 0x41a, bytes: 32 };
/** How many keys the BIOS's buffer holds. */
export const RING_CAPACITY = 15;

type Readable = Pick<Backend, "readMemory">;

export async function hasCapsLock(machine: Readable): Promise<boolean> {
  return ((await machine.readMemory(SHIFT_FLAGS, 1)).readUInt8() & CAPS_LOCK) !== 0;
}

export async function unreadKeys(machine: Readable): Promise<number> {
  const pointers = await machine.readMemory(RING.pointers, 4);
  return ((pointers.readUInt16LE(2) - pointers.readUInt16LE(0)) & (RING.bytes - 1)) / 2;
}
