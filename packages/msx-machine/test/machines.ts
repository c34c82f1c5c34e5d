import { type Device, MemoryMap } from "../src/debug/memory-map.js";

const NONE = Array<undefined>(8).fill(undefined);

function device(primary: number, facts: Partial<Device>): Device {
  const plain = {
    pages: [0, 1, 2, 3],
    external: false,
    bytes: 0,
    bankBytes: 0,
    sramBytes: 0,
    segments: NONE,
    blank: [],
  };
  return { name: `device ${primary}`, kind: "other", slot: { primary }, ...plain, ...facts };
}

/** The BIOS in slot 0, a cartridge in slot 1, and 128 KB of mapped RAM in slot 3. `slots` has a digit a page. */
export function machineWith(cartridge: Partial<Device>, slots = "0113"): MemoryMap {
  return new MemoryMap(
    [...slots].map((digit) => ({ primary: Number(digit) })),
    [
      device(0, { kind: "rom", pages: [0, 1] }),
      device(1, { external: true, ...cartridge }),
      device(3, { kind: "mapper", bytes: 0x20000, bankBytes: 0x4000, segments: [3, 3, 2, 2, 1, 1, 0, 0] }),
    ],
  );
}

/** 128 KB, with these banks at 4000h, 6000h, 8000h and A000h, and mirrored as Konami's are. */
export function megaRom(bankBytes: number, [a, b, c, d]: number[] = [0, 1, 2, 3]): Partial<Device> {
  return { kind: "megarom", bytes: 0x20000, bankBytes, segments: [a, b, a, b, c, d, c, d] };
}
