import type { Place, StopReport } from "@retro/debugger";
import type { Registers } from "@retro/z80";
import type { Slot } from "../guest/slots.js";
import type { ListedInstruction } from "./listing.js";
import type { Mapping } from "./symbols.js";

/** Without `slot` and `segment`, it is whatever the CPU sees there at the time. */
export interface MsxAddress {
  space: "memory" | "io";
  at: number;
  slot?: Slot | undefined;
  /** The memory mapper's segment or the ROM's block, as openMSX counts them. */
  segment?: number | undefined;
}

export interface MsxPlace extends Place {
  slot?: string | undefined;
  segment?: number | undefined;
}

export interface MsxCpu extends Mapping {
  registers: Registers;
  /** What is mapped at PC. */
  slot: Slot;
  segment: number | undefined;
}

export interface MsxDetails {
  registers: Record<string, string>;
  flags_set: string;
  next: ListedInstruction[];
  /** Emulated seconds. */
  time: number;
}

export interface Msx {
  cpu: MsxCpu;
  address: MsxAddress;
  place: MsxPlace;
  details: MsxDetails;
  cause: never;
  request: { slot?: string | number | undefined; segment?: number | undefined };
}

export type MsxReport = StopReport<Msx>;
