import type { Hint } from "@retro/debugger";

/** How a server's user does each thing, to follow "Call". */
export interface Calls {
  pause: string;
  start: string;
  listBreakpoints: string;
  setBreakpoint: string;
  loadSymbols: string;
}

/** For a server definition's `advice`. Where to get an ability that a target lacks is for the server to say. */
export function adviceOf(calls: Calls): Record<Exclude<Hint, `no-${string}`>, string> {
  return {
    pause: `Call ${calls.pause} first.`,
    "start-again": `Call ${calls.start} to run it again.`,
    "list-breakpoints": `Call ${calls.listBreakpoints} for the ids.`,
    "set-log": `Call ${calls.setBreakpoint} with log.`,
    "load-symbols": `Call ${calls.loadSymbols} to add some.`,
  };
}
