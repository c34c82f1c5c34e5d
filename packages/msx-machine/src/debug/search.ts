import { hex, MemorySearch as Search } from "@retro/core";
import type { Platform, Target } from "@retro/debugger";
import { encodeText } from "@retro/msx-video";
import type { Machine, Space } from "../guest/machine.js";
import type { Msx } from "./model.js";

/** Searches the CPU's 64 KB, or VRAM. */
export class MemorySearch extends Search<Space> {
  constructor(machine: Machine, target: Target<Msx>, platform: Platform<Msx>) {
    super({
      defaultSpace: async () => "ram",
      encode: async (text) => encodeText(text, await machine.charset()),
      async read(space) {
        const bytes = await machine.read(space, 0, await machine.size(space));
        if (space === "vram") return { bytes, describe: (at) => ({ address: hex(at, 4) }) };
        const cpu = await target.readCpu();
        return { bytes, describe: (at) => platform.describe({ space: "memory", at }, cpu) };
      },
    });
  }
}
