import { hex, MemorySearch as Search } from "@retro/core";
import { encodeText } from "@retro/msx-video";
import type { Machine, Space } from "../guest/machine.js";

/** Searches the CPU's 64 KB, or VRAM. */
export class MemorySearch extends Search<Space> {
  constructor(machine: Machine) {
    super({
      defaultSpace: async () => "ram",
      encode: async (text) => encodeText(text, await machine.charset()),
      read: async (space) => ({
        bytes: await machine.read(space, 0, await machine.size(space)),
        describe: (address) => ({ address: hex(address, 4) }),
      }),
    });
  }
}
