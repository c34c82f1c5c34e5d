/** What to call next, for each hint that the libraries' errors have. */
export const ADVICE = {
  pause: "Pause it with msx_local_debug.",
  "list-breakpoints": "msx_local_breakpoint lists those that are set.",
  "load-symbols": "Load them with msx_local_symbols_load.",
};
