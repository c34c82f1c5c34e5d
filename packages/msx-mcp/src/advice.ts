import { adviceOf } from "@retro/debug-tools";

/** What to call next, for each hint that the libraries' errors have. */
export const ADVICE = {
  ...adviceOf({
    pause: "msx_local_debug with action pause",
    start: "msx_local_reset",
    listBreakpoints: "msx_local_breakpoint with action list",
    setBreakpoint: "msx_local_breakpoint",
    loadSymbols: "msx_local_symbols_load",
  }),
};
