// Names that tool definitions need before anything else is loaded.

export const STOP_REASONS = [
  "entry",
  "breakpoint",
  "watchpoint",
  "step",
  "frames",
  "pause",
  "external",
  "timeout",
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

export const BREAKPOINT_KINDS = ["execute", "read", "write", "io_read", "io_write"] as const;
export type BreakpointKind = (typeof BREAKPOINT_KINDS)[number];

/** What openMSX calls them. */
export const NATIVE_TYPES: Record<BreakpointKind, string> = {
  execute: "execute",
  read: "read_mem",
  write: "write_mem",
  io_read: "read_io",
  io_write: "write_io",
};

export function kindOfNativeType(type: string): BreakpointKind {
  return BREAKPOINT_KINDS.find((kind) => NATIVE_TYPES[kind] === type) ?? "execute";
}
