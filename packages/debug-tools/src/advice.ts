import type { Hint } from "@retro/debugger";

/** How a server's user does each thing, to follow "Call". */
export interface Calls {
  pause: string;
  start: string;
  listBreakpoints: string;
  setBreakpoint: string;
  loadSymbols: string;
}

/** For a server definition's `advice`. `lacking` is a sentence on where to get an ability that a target has not. */
export function adviceOf(calls: Calls, lacking = ""): Record<Hint, string> {
  return {
    pause: `Call ${calls.pause} first.`,
    "start-again": `Call ${calls.start} to start again.`,
    "list-breakpoints": `Call ${calls.listBreakpoints} for the ids.`,
    "set-log": `Call ${calls.setBreakpoint} and give log.`,
    "load-symbols": `Call ${calls.loadSymbols} to add some.`,
    "no-log": lacking,
    "no-counts": lacking,
    "no-history": lacking,
    "no-states": lacking,
  };
}
