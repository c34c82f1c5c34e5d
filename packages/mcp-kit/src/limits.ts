/** A result's text stays under this, unless its caller asked for that much. Claude Code refuses 50,000. */
export const MAX_RESULT_CHARS = 40_000;

/** The most that Claude Code lets a tool declare for its results. */
export const MAX_UNCUT_CHARS = 500_000;

/** The most data that a caller can ask for inline. More goes to a host file. */
export const MAX_INLINE_BYTES = 65_536;

/** The most rows that a caller can ask for inline. */
export const MAX_INLINE_ROWS = 1000;

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
