import { hex, MemorySearch as Search } from "@retro/core";
import type { Platform, Target } from "@retro/debugger";
import { encodeText } from "@retro/msx-video";
import type { Machine, Space } from "../guest/machine.js";
import { formatSlot } from "../guest/slots.js";
import type { Memory } from "./memory.js";
import { ADDRESS_SPACE, type MemoryMap, WINDOW_BYTES, windowOf } from "./memory-map.js";
import type { Msx, MsxAddress } from "./model.js";

const SUBSLOT_REGISTER = 0xffff;

/** What an 8 KB piece of the address space showed when a search began. */
interface Window {
  start: MsxAddress;
  mayChange: boolean;
}

function windowsOf(map: MemoryMap): Window[] {
  return Array.from({ length: ADDRESS_SPACE / WINDOW_BYTES }, (_, index) => {
    const start = map.resolve({ space: "memory", at: index * WINDOW_BYTES });
    const device = map.deviceAt(start);
    // A device whose bytes cannot be told apart may hold RAM.
    const isOpaque = device !== undefined && device.kind !== "rom" && !map.cellOf(start);
    return { start, mayChange: isOpaque || map.isRam(start) };
  });
}

/** Searches the CPU's 64 KB, or VRAM. A bank switch is no change: narrowing keeps to the RAM that it began in. */
export class MemorySearch extends Search<Space> {
  constructor(machine: Machine, memory: Memory, target: Target<Msx>, platform: Platform<Msx>) {
    let windows: Window[] = [];
    super({
      defaultSpace: async () => "ram",
      encode: async (text) => encodeText(text, await machine.charset()),
      read: (space, purpose) =>
        machine.frozen(async () => {
          const bytes = await machine.read(space, 0, await machine.size(space));
          if (space === "vram") return { bytes, describe: (at) => ({ address: hex(at, 4) }) };
          const cpu = await target.readCpu();
          if (purpose !== "narrowing") windows = windowsOf(cpu.map);
          for (const { start, mayChange } of windows) {
            if (!mayChange || cpu.map.shows(start)) continue;
            const segment = cpu.map.cellOf(start) && start.segment;
            const bank = { slot: start.slot && formatSlot(start.slot), segment };
            (await memory.read({ address: start.at, ...bank }, WINDOW_BYTES)).data.copy(bytes, start.at);
          }
          return {
            bytes,
            has: (at) =>
              purpose === "pattern" || (at !== SUBSLOT_REGISTER && windows[windowOf(at)]?.mayChange === true),
            describe: (at) =>
              platform.describe({ ...windows[windowOf(at)]?.start, space: "memory", at }, cpu),
          };
        }),
    });
  }
}
