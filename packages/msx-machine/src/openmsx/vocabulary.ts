// Names that tool definitions need before anything else is loaded.

export const BREAKPOINT_KINDS = ["execute", "read", "write", "io_read", "io_write"] as const;
