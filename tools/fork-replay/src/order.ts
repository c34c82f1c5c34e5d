import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** An executable for DOSBOX_X_BIN. At each start it reads its order from the file that FORK_REPLAY_ORDER names. */
export const STAND_IN = fileURLToPath(new URL("../bin/stand-in.js", import.meta.url));

export interface Order {
  recording: string;
  /** The real fork, to make the recording from. */
  recordFrom?: string | undefined;
  /** A command that does nothing and reports success. */
  ignores?: "savestate" | "loadstate" | undefined;
}

export function orderStandIn(file: string, order: Order): void {
  writeFileSync(file, JSON.stringify(order));
}
