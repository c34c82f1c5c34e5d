import { adviceOf } from "@retro/debug-tools";
import type { MsxHint } from "@retro/msx-machine";

/** What to call next, for each hint that the libraries' errors have. */
export const ADVICE = {
  ...adviceOf({
    pause: "msx_local_debug with action pause",
    start: "msx_local_reset",
    listBreakpoints: "msx_local_breakpoint with action list",
    setBreakpoint: "msx_local_breakpoint",
    loadSymbols: "msx_local_symbols_load",
  }),
  ...({
    boot: "Call msx_local_boot, or msx_local_attach.",
    continue: "Continue with msx_local_debug.",
    "connect-agent":
      "Call msx_agent_connect or msx_agent_listen, or msx_tcp_bench_start for an emulated one.",
    "disconnect-agent": "Call msx_agent_disconnect first.",
    "stop-agent-program": "Call msx_agent_stop to end what is running.",
    "start-bench": "Call msx_tcp_bench_start.",
    "end-bench": "Call msx_tcp_bench_shutdown first.",
  } satisfies Record<MsxHint, string>),
};
