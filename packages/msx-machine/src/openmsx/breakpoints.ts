import { hex, RetroError } from "@retro/core";
import { parseAddress, parseNumber } from "../debug/address.js";
import type { SymbolTable } from "../debug/symbols.js";
import { formatSlot, parseSlot, type Slot } from "../guest/slots.js";
import { conditionToTcl } from "./conditions.js";
import { type Link, parseTclDict } from "./link.js";
import type { EmulatedMachine } from "./machine.js";
import { type BreakpointKind, NATIVE_TYPES } from "./vocabulary.js";

export interface BreakpointRequest {
  /** A port, for the I/O kinds. */
  address: string | number;
  kind?: BreakpointKind | undefined;
  length?: number | undefined;
  slot?: string | number | undefined;
  segment?: number | undefined;
  condition?: string | undefined;
}

export interface Breakpoint {
  id: number;
  kind: BreakpointKind;
  address: string;
  symbol: string | undefined;
  length: number | undefined;
  slot: string | undefined;
  segment: number | undefined;
  condition: string | undefined;
  hits: number;
}

const MAX_BREAKPOINTS = 1000;

function refuse(problem: string): never {
  throw new RetroError("bad-breakpoint", "caller", problem);
}

/** A Tcl condition: that the address is mapped to this slot and segment. */
export function inSlot(address: string, slot: Slot | undefined, segment?: number): string {
  return `[in_slot ${address} {${slot?.primary ?? ""}} {${slot?.secondary ?? ""}} {${segment ?? ""}}]`;
}

export class Breakpoints {
  readonly #points = new Map<number, Breakpoint>();
  #lastId = 0;

  constructor(
    private readonly link: Link,
    private readonly machine: EmulatedMachine,
    private readonly symbols: SymbolTable,
  ) {}

  async set(request: BreakpointRequest): Promise<Breakpoint> {
    const { kind = "execute", length = 1, segment } = request;
    const condition = request.condition?.trim() || undefined;
    const onPort = kind.startsWith("io");
    const first = onPort
      ? parseNumber(request.address, "port", 0xff)
      : parseAddress(request.address, this.symbols);
    const slot = request.slot === undefined ? undefined : parseSlot(request.slot);
    const placed = slot !== undefined || segment !== undefined;
    if (this.#points.size >= MAX_BREAKPOINTS) refuse(`There are ${MAX_BREAKPOINTS} already. Delete some.`);
    if (kind === "execute" && length > 1)
      refuse("An execute breakpoint has no length. Watch a range with kind read.");
    if (first + length > (onPort ? 0x100 : 0x10000))
      refuse(`A length of ${length} goes past the last address.`);
    if (onPort && placed) refuse("Ports are in no slot or segment.");
    const tests = [placed ? inSlot("$address", slot, segment) : "1"];
    if (condition) tests.push(conditionToTcl(condition, this.symbols));
    if (slot) await this.machine.checkSlot(slot);

    const id = ++this.#lastId;
    await this.link.call("add_point", id, NATIVE_TYPES[kind], first, first + length - 1, tests.join(" && "));
    const point: Breakpoint = {
      id,
      kind,
      address: hex(first, onPort ? 2 : 4),
      symbol: onPort ? undefined : this.symbols.nameAt(first),
      length: kind === "execute" ? undefined : length,
      slot: slot && formatSlot(slot),
      segment,
      condition,
      hits: 0,
    };
    this.#points.set(id, point);
    return point;
  }

  async list(): Promise<Breakpoint[]> {
    const hits = parseTclDict(await this.link.call("hit_counts"));
    return [...this.#points.values()].map((point) => ({
      ...point,
      hits: Number(hits.get(String(point.id)) ?? 0),
    }));
  }

  /** Without an id, all of them. Returns the ids that were deleted. */
  async delete(id?: number): Promise<number[]> {
    const known = [...this.#points.keys()];
    if (id !== undefined && !known.includes(id)) {
      refuse(
        `There is no breakpoint ${id}. ${known.length ? `There are ${known.join(", ")}.` : "None is set."}`,
      );
    }
    const ids = id === undefined ? known : [id];
    await this.link.call("remove_points", ids);
    for (const deleted of ids) this.#points.delete(deleted);
    return ids;
  }
}
