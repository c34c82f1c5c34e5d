/** What a caller can do about an error or a note, beside the debugger's own hints. A server words these. */
export type MsxHint =
  | "boot"
  | "continue"
  | "connect-agent"
  | "disconnect-agent"
  | "stop-agent-program"
  | "start-bench"
  | "end-bench";
