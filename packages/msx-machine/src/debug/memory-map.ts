import { hex, RetroError } from "@retro/core";
import type { Location } from "@retro/debugger";
import { formatSlot, type Slot } from "../guest/slots.js";
import type { MsxAddress } from "./model.js";

export const PAGE_BYTES = 0x4000;
/** The smallest piece of the address space that a mapper switches. */
export const WINDOW_BYTES = 0x2000;
export const ADDRESS_SPACE = 0x10000;
export const DEVICE_KINDS = ["ram", "mapper", "rom", "megarom", "other"] as const;

export interface Device {
  name: string;
  kind: (typeof DEVICE_KINDS)[number];
  slot: Slot;
  pages: readonly number[];
  /** It is in a cartridge slot. */
  external: boolean;
  bytes: number;
  /** 0 if its segments are not known to be pieces of its bytes, in order. */
  bankBytes: number;
  sramBytes: number;
  /** What each 8 KB window of its slot shows. */
  segments: readonly (number | undefined)[];
  /** Its 8 KB blocks that hold only filler. */
  blank: readonly number[];
}

/** A byte of a device, wherever the CPU may see it. */
export interface Cell {
  device: Device;
  inSram: boolean;
  offset: number;
}

export const pageOf = (at: number): number => Math.floor(at / PAGE_BYTES);
export const windowOf = (at: number): number => Math.floor(at / WINDOW_BYTES);
/** Cartridges switch their banks in pages 1 and 2. */
export const inCartridgePages = (at: number): boolean => pageOf(at) === 1 || pageOf(at) === 2;
export const hasBanks = ({ kind, bankBytes }: Device): boolean => bankBytes > 0 && kind !== "rom";

/** `wanted` may leave the secondary slot open. */
export function fitsSlot(slot: Slot, wanted: Slot): boolean {
  return (
    slot.primary === wanted.primary &&
    (wanted.secondary === undefined || (slot.secondary ?? 0) === wanted.secondary)
  );
}

/** The slots, their devices and the selected banks, at one instant. */
export class MemoryMap {
  /** Of a machine that does not tell. */
  static readonly UNKNOWN = new MemoryMap([], []);

  constructor(
    /** By page. */
    readonly selected: readonly Slot[],
    readonly devices: readonly Device[],
  ) {}

  /** The cartridge whose banks a program's symbols mean. */
  get megaRom(): Device | undefined {
    return this.devices.find((device) => device.external && device.kind === "megarom" && hasBanks(device));
  }

  /** The memory mapper that the system uses. */
  get mapper(): Device | undefined {
    const mappers = this.devices.filter(({ kind }) => kind === "mapper");
    return mappers.find((device) => device === this.deviceAt({ at: ADDRESS_SPACE - 1 })) ?? mappers[0];
  }

  deviceAt({ at, slot }: Pick<MsxAddress, "at" | "slot">): Device | undefined {
    const selected = this.selected[pageOf(at)];
    const wanted = selected && (!slot || fitsSlot(selected, slot)) ? selected : slot;
    return (
      wanted &&
      this.devices.find((device) => fitsSlot(device.slot, wanted) && device.pages.includes(pageOf(at)))
    );
  }

  /** With the slot and segment that it means now. */
  resolve(address: MsxAddress): MsxAddress {
    const { space, at } = address;
    if (space === "io") return address;
    if (address.orRam && this.isRam({ space, at })) return this.resolve({ space, at });
    const device = this.#meantBy(address);
    const slot = device?.slot ?? address.slot ?? this.selected[pageOf(at)];
    return { space, at, slot, segment: address.segment ?? device?.segments[windowOf(at)] };
  }

  /** Whether the CPU sees it now. */
  shows(address: MsxAddress): boolean {
    return isSameBank(this.resolve(address), this.resolve({ space: address.space, at: address.at }));
  }

  /** Absent where the device has no banks, or their layout is not known. */
  cellOf(address: MsxAddress): Cell | undefined {
    const { at, slot, segment } = this.resolve(address);
    const device = address.space === "memory" ? this.deviceAt({ at, slot }) : undefined;
    if (!device?.bankBytes || segment === undefined) return undefined;
    const offset = segment * device.bankBytes + (at % device.bankBytes);
    if (offset < device.bytes) return { device, inSram: false, offset };
    return device.sramBytes > 0 ? { device, inSram: true, offset: offset % device.sramBytes } : undefined;
  }

  /** Refuses a segment that is not there. */
  requireCell(address: MsxAddress): Cell {
    const cell = this.cellOf(address);
    if (cell) return cell;
    const { at, slot, segment } = this.resolve(address);
    const device = this.deviceAt({ at, slot });
    const where = `${slot ? `Slot ${formatSlot(slot)}` : "This machine"}`;
    const problem = device?.bankBytes
      ? `${where} has segments 0 to ${Math.ceil(device.bytes / device.bankBytes) - 1}, and no ${segment}.`
      : `${where} has no segments at ${hex(at, 4)} that can be reached while they are not selected.`;
    throw new RetroError("bad-segment", "caller", problem);
  }

  /** A mirror has the location of what it mirrors. */
  locate(address: MsxAddress): Location {
    if (address.space === "io") return { module: "ports", offset: address.at };
    const { at, slot, segment = 0 } = this.resolve(address);
    const module = slot ? `slot ${formatSlot(slot)}` : "memory";
    const cell = this.cellOf(address);
    if (!cell) return { module, offset: segment * ADDRESS_SPACE + at };
    const { device, inSram, offset } = cell;
    // One slot may hold several ROMs, as the BIOS's does.
    return { module: `${module} page ${device.pages[0]}${inSram ? " SRAM" : ""}`, offset };
  }

  /** Where a byte of a cartridge is in its file. */
  fileOffset(address: MsxAddress): number | undefined {
    const cell = this.cellOf(address);
    return cell?.device.external && !this.isRam(address) ? cell.offset : undefined;
  }

  isRam(address: MsxAddress): boolean {
    const kind = this.deviceAt(this.resolve(address))?.kind;
    return kind === "ram" || kind === "mapper" || this.cellOf(address)?.inSram === true;
  }

  /** One of the machine's own ROMs, which holds none of the user's code. */
  isSystem(address: MsxAddress): boolean {
    const device = this.deviceAt(this.resolve(address));
    return device !== undefined && !device.external && !this.isRam(address);
  }

  /** In page 0 of the main BIOS, where its entries are. */
  isBios(address: MsxAddress): boolean {
    const { at, slot } = this.resolve(address);
    return pageOf(at) === 0 && slot !== undefined && fitsSlot(slot, { primary: 0, secondary: 0 });
  }

  /** The address that many bytes on. Past the end of a segment, that is in the next one. */
  advance(address: MsxAddress, bytes: number): MsxAddress {
    const { at, segment } = address;
    const size = segment === undefined ? 0 : this.#meantBy(address)?.bankBytes;
    const crossed = size ? Math.floor(((at % size) + bytes) / size) : 0;
    const moved = { ...address, at: (at + bytes) & (ADDRESS_SPACE - 1) };
    return segment === undefined ? moved : { ...moved, segment: segment + crossed };
  }

  /** The map as it is while the CPU sees that address. */
  showing(address: MsxAddress): MemoryMap {
    if (this.shows(address)) return this;
    const { at, slot, segment } = this.resolve(address);
    const device = this.deviceAt({ at, slot });
    const windows = (device?.bankBytes || WINDOW_BYTES) / WINDOW_BYTES;
    const isCovered = (window: number): boolean =>
      Math.floor(window / windows) === Math.floor(windowOf(at) / windows);
    return new MemoryMap(
      this.selected.map((old, page) => (page === pageOf(at) && slot ? slot : old)),
      this.devices.map((each) =>
        each === device
          ? { ...each, segments: each.segments.map((old, window) => (isCovered(window) ? segment : old)) }
          : each,
      ),
    );
  }

  /** A segment without a slot is the one in sight, or else the cartridge's, or else the memory mapper's. */
  #meantBy({ at, slot, segment }: MsxAddress): Device | undefined {
    const seen = this.deviceAt({ at, slot });
    if (slot || segment === undefined || seen?.segments[windowOf(at)] === segment) return seen;
    if (seen?.external && hasBanks(seen)) return seen;
    return (
      (inCartridgePages(at) ? this.megaRom : undefined) ??
      (seen && hasBanks(seen) ? seen : (this.mapper ?? seen))
    );
  }
}

/** Of two resolved addresses. */
export function isSameBank(first: MsxAddress, second: MsxAddress): boolean {
  const [one, other] = [first.slot, second.slot];
  return first.segment === second.segment && (one && other ? fitsSlot(one, other) : one === other);
}
