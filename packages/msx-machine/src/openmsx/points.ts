import { type Point, type PointKind, WATCH_KINDS, type WatchKind } from "@retro/debugger";
import { PAGE_BYTES } from "../debug/memory-map.js";
import type { Msx, MsxAddress } from "../debug/model.js";
import type { Link } from "./link.js";

/** What openMSX calls them. */
const NATIVE_TYPES: Partial<Record<PointKind, string>> = {
  read: "read_mem",
  write: "write_mem",
  io_read: "read_io",
  io_write: "write_io",
};

export function kindOfNativeType(type: string | undefined): WatchKind | undefined {
  return WATCH_KINDS.find((kind) => NATIVE_TYPES[kind] === type);
}

/** A Tcl condition: that the slot and segment of `address` are mapped where the Tcl value `at` points. */
export function isMapped(at: string, { slot, segment, orRam }: MsxAddress): string {
  if (!slot && segment === undefined) return "1";
  const inBank = `[in_slot ${at} {${slot?.primary ?? ""}} {${slot?.secondary ?? ""}} {${segment ?? ""}}]`;
  return orRam ? `(${inBank} || [in_ram ${at}])` : inBank;
}

/** A Tcl list of the addresses at which the CPU may come to it. */
export function addressesOf({ at, anyWindow }: MsxAddress): string {
  if (!anyWindow) return String(at);
  return Array.from(
    { length: (2 * PAGE_BYTES) / anyWindow },
    (_, index) => PAGE_BYTES + index * anyWindow + (at % anyWindow),
  ).join(" ");
}

/** The breakpoints and watchpoints that openMSX has. */
export class Points {
  /** By id, what was sent, as JSON. */
  #armed = new Map<number, string>();
  #logs = "[]";

  constructor(private readonly link: Link) {}

  /** Sends only what has changed. */
  async replace(all: readonly Point<Msx>[]): Promise<void> {
    const logs = all.filter(({ log }) => log).map(logToTcl);
    if (JSON.stringify(logs) !== this.#logs) await this.link.call("set_logs", ...logs);
    this.#logs = JSON.stringify(logs);
    const points = all.filter(({ log }) => !log);
    const wanted = new Map(points.map((point) => [point.id, JSON.stringify(toTcl(point))]));
    const isSame = (id: number): boolean => wanted.get(id) === this.#armed.get(id);
    const removed = [...this.#armed.keys()].filter((id) => !isSame(id));
    const added = points.filter(({ id }) => !isSame(id));
    if (removed.length + added.length > 0)
      await this.link.call("change_points", removed, ...added.map(toTcl));
    this.#armed = wanted;
  }
}

function toTcl({ id, kind, address, length, condition = "1" }: Point<Msx>): (string | number)[] {
  const test = `${isMapped("$address", address)} && ${condition}`;
  return [id, NATIVE_TYPES[kind] ?? kind, addressesOf(address), address.at + length - 1, test];
}

function logToTcl({ id, kind, address, length, condition = "1", log = [] }: Point<Msx>): (string | number)[] {
  return [
    id,
    NATIVE_TYPES[kind] ?? kind,
    addressesOf(address),
    length,
    isMapped("$address", address),
    condition,
    ...log,
  ];
}
