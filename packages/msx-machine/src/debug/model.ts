import type { Place } from "@retro/debugger";
import type { Slot } from "../guest/slots.js";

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
