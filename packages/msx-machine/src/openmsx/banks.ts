import type { Banks } from "../debug/memory.js";
import { MemoryImage } from "../debug/memory-image.js";
import {
  ADDRESS_SPACE,
  type Cell,
  DEVICE_KINDS,
  type Device,
  hasBanks,
  MemoryMap,
} from "../debug/memory-map.js";
import { formatSlot, parseSlot, type Slot } from "../guest/slots.js";
import type { Link } from "./link.js";
import type { EmulatedMachine } from "./machine.js";

/** A slot that is not expanded ends in X. */
const slotOf = (text = ""): Slot => parseSlot(text.replace("-X", ""));
const numbersOf = (text = ""): number[] => (text === "" ? [] : text.split(",").map(Number));
const debuggableOf = ({ device, inSram }: Cell): string => (inSram ? `${device.name} SRAM` : device.name);

/** Most stops have the map of the last, and symbols need not be placed again in the same object. */
let latest: { text: string; map: MemoryMap } | undefined;

/** What the `memory_map` procedure returns. */
export function parseMemoryMap(text: string): MemoryMap {
  if (latest?.text !== text) latest = { text, map: mapOf(text) };
  return latest.map;
}

function mapOf(text: string): MemoryMap {
  const [selected = [], ...rows] = text.split("\n").map((line) => line.split("\t"));
  const devices = rows.map(
    ([
      slot,
      kind,
      external,
      bytes,
      bankBytes,
      sramBytes,
      pages,
      blank,
      name = "",
      segments = "",
    ]): Device => ({
      name: Buffer.from(name, "hex").toString(),
      kind: DEVICE_KINDS.find((known) => known === kind) ?? "other",
      slot: slotOf(slot),
      pages: numbersOf(pages),
      external: external === "1",
      bytes: Number(bytes),
      bankBytes: Number(bytes) > 0 ? Number(bankBytes) : 0,
      sramBytes: Number(sramBytes),
      segments: segments.split(",").map((segment) => (segment === "" ? undefined : Number(segment))),
      blank: numbersOf(blank),
    }),
  );
  return new MemoryMap(selected.map(slotOf), devices);
}

/** The memory of openMSX's devices, whether it is selected or not. */
export class EmulatedBanks implements Banks {
  constructor(
    private readonly link: Link,
    private readonly machine: EmulatedMachine,
  ) {}

  read(cell: Cell, length: number): Promise<Buffer> {
    return this.link.emulator.read(debuggableOf(cell), cell.offset, length);
  }

  write(cell: Cell, data: Uint8Array): Promise<void> {
    return this.link.emulator.write(debuggableOf(cell), cell.offset, data);
  }

  async image(map: MemoryMap): Promise<MemoryImage> {
    const [slots, devices] = [new Map<string, Buffer>(), new Map<string, Buffer>()];
    for (const device of map.devices) {
      const slot = formatSlot(device.slot);
      if (!slots.has(slot)) slots.set(slot, await this.machine.read("ram", 0, ADDRESS_SPACE, device.slot));
      if (hasBanks(device))
        devices.set(device.name, await this.read({ device, inSram: false, offset: 0 }, device.bytes));
    }
    return new MemoryImage(map, slots, devices);
  }
}
