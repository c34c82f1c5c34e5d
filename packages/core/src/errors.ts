/** Who can put it right: the caller, the emulator or machine at the other end, or this computer's set-up. */
export type Fault = "caller" | "peer" | "host";

/** The base of every error that these packages throw on purpose. `code` is stable; the message is not. */
export class RetroError extends Error {
  /** Names what the caller can do about it, for a server to word: a library knows no tool's name. */
  readonly hint: string | undefined;

  constructor(
    readonly code: string,
    readonly fault: Fault,
    message: string,
    options?: ErrorOptions & { hint?: string | undefined },
  ) {
    super(message, options);
    this.hint = options?.hint;
    this.name = new.target.name;
  }
}

export function badArgument(message: string): RetroError {
  return new RetroError("bad-argument", "caller", message);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.some((code) => code === error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
