import { hex } from "@retro/core";
import { parseTclList } from "@retro/openmsx-ctl";
import { Registers } from "@retro/z80";
import { type ListedInstruction, type ListingContext, listCode } from "../debug/listing.js";
import type { SymbolTable } from "../debug/symbols.js";
import type { RunState } from "../guest/machine.js";
import { formatSlot, type Slot } from "../guest/slots.js";
import { parseTclDict } from "./link.js";
import { parseRunState } from "./machine.js";
import { type BreakpointKind, kindOfNativeType, type StopReason } from "./vocabulary.js";

export interface StopReport {
  state: RunState;
  reason?: StopReason | undefined;
  address: string;
  symbol: string | undefined;
  slot: string;
  /** The mapper's segment or the ROM's block. */
  segment: number | undefined;
  ids: number[] | undefined;
  access: { kind: BreakpointKind; address: string; value: string; by: string } | undefined;
  steps?: number | undefined;
  frames?: number | undefined;
  registers: Record<string, string>;
  flags_set: string;
  next: ListedInstruction[];
  /** Emulated seconds. */
  time: number;
  note: string | undefined;
}

const SHOWN_INSTRUCTIONS = 4;
const REASONS = new Map<string, StopReason>([
  ["breakpoint", "breakpoint"],
  ["watchpoint", "watchpoint"],
  ["step", "step"],
  ["back", "step"],
  ["until", "breakpoint"],
  ["frames", "frames"],
  ["pause", "pause"],
  ["load", "pause"],
  ["entry", "entry"],
]);

export function parseNativeSlot(text: string | undefined): Slot {
  const [primary, secondary] = parseTclList(text ?? "");
  return { primary: Number(primary), secondary: secondary === "X" ? undefined : Number(secondary) };
}

/** The CPU at one instant, as the `report` procedure tells it. */
export class Snapshot {
  readonly #fields: Map<string, string>;
  readonly registers: Registers;
  readonly state: RunState;

  constructor(
    reply: string,
    private readonly symbols: SymbolTable,
  ) {
    this.#fields = parseTclDict(reply);
    this.registers = new Registers(Buffer.from(this.#field("registers"), "base64"));
    this.state = parseRunState(this.#field("state"));
  }

  /** Whether it stopped only because it came to the address that it was running to. */
  get arrived(): boolean {
    return this.state === "stopped" && this.#field("reason") === "until";
  }

  /** Steps or frames that the last run has done. */
  get progress(): number {
    return Number(this.#field("progress"));
  }

  get listingContext(): ListingContext {
    return {
      symbols: this.symbols,
      registers: this.registers,
      biosVisible: this.#field("bios") === "1",
      systemPages: parseTclList(this.#field("system_pages")).map(Number),
    };
  }

  report(): StopReport {
    const pc = this.registers.get("pc");
    const reason = this.state === "stopped" ? (REASONS.get(this.#field("reason")) ?? "external") : undefined;
    const [ids, segment] = [this.#field("ids"), this.#field("segment")];
    return {
      state: this.state,
      reason,
      address: hex(pc, 4),
      symbol: this.symbols.describe(pc, this.listingContext),
      slot: formatSlot(parseNativeSlot(this.#field("slot"))),
      segment: segment === "" ? undefined : Number(segment),
      ids: ids === "" ? undefined : parseTclList(ids).map(Number),
      access: this.#access(),
      ...this.registers.describe(),
      next: listCode(Buffer.from(this.#field("code"), "base64"), pc, SHOWN_INSTRUCTIONS, this.listingContext),
      time: Number(Number(this.#field("time")).toFixed(7)),
      note: this.#note(reason),
    };
  }

  #note(reason: StopReason | undefined): string | undefined {
    if (this.#field("note")) return this.#field("note");
    if (reason === "external") return "Something else in openMSX stopped it.";
    // At any other stop the CPU has just arrived, so the byte before it is no HALT that it waits in.
    const atAnyTime = reason === undefined || reason === "pause" || reason === "frames";
    const hung = atAnyTime && this.#field("behind_halt") === "1" && this.registers.get("iff1") === 0;
    return hung ? "It seems to wait in a HALT with interrupts off, which never ends." : undefined;
  }

  #access(): StopReport["access"] {
    const [type, address, value, by] = parseTclList(this.#field("access"));
    if (type === undefined) return undefined;
    const kind = kindOfNativeType(type);
    const digits = kind.startsWith("io") ? 2 : 4;
    return {
      kind,
      address: hex(Number(address), digits),
      value: hex(Number(value), 2),
      by: hex(Number(by), 4),
    };
  }

  #field(name: string): string {
    return this.#fields.get(name) ?? "";
  }
}
