// Names that tool definitions need before anything else is loaded.

export const STOP_REASONS = [
  "entry",
  "breakpoint",
  "watchpoint",
  "interrupt",
  "exit",
  "step",
  "frames",
  "pause",
  "external",
  "timeout",
] as const;

export const BREAKPOINT_KINDS = ["execute", "read", "write", "io_read", "io_write"] as const;
