import type { DosHint } from "@retro/dos-debug";

const USE_EMBEDDED = "Launch with the embedded one";

export const ADVICE: Record<DosHint, string> = {
  pause: "Call pause first.",
  start: "Call launch, or attach.",
  "start-again": "Call launch to run it again.",
  "list-breakpoints": "Call breakpoint_list for the ids.",
  "set-log": "Call breakpoint_set with log.",
  "load-symbols": "Call symbols_load to add some.",
  "no-log": `${USE_EMBEDDED}.`,
  "no-counts": `${USE_EMBEDDED}, or count hits with breakpoints that log.`,
  "no-history": `${USE_EMBEDDED}, or go back with state_save and state_load.`,
  "no-states": "Use launch, or save memory with memory_read and path.",
  "attach-monitor": "Call attach with qmp_port.",
  "fetch-files": "file_get saves one.",
  "leave-service": "step_out leaves the call.",
};
