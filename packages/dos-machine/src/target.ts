import type { Framebuffer } from "@retro/dos-udp";

export interface CallOptions {
  signal?: AbortSignal | undefined;
  progress?: ((done: number, total: number) => void) | undefined;
}

export interface TargetStatus {
  /** One of the protocol's phases, such as `observe_ready`. */
  phase: string;
  backend: string;
  transport: string;
  identity: string;
  operatingSystem: string;
  architecture: string;
  agentVersion: string;
  uptimeSeconds: number;
  conventionalKb?: number | undefined;
  /** Whether anyone on the network can do what this bridge can. */
  openMode?: boolean | undefined;
}

export interface TargetCapabilities {
  backend: string;
  transport: string;
  columns: number;
  rows: number;
  /** The adapters whose graphics can be captured. */
  graphics: string[];
  /** How keys get in, such as `bios-queue`. */
  keyboard: string | null;
  keysPerRequest: number;
  fileRead: boolean;
  fileWrite: boolean;
  /** Whether it has listing, deleting and making folders. */
  fileManagement: boolean;
}

export interface Screen {
  columns: number;
  /** Every row, without trailing blanks. */
  text: string[];
  /** The PC attribute byte of every cell, row by row. */
  attributes: number[][];
  cursor: { row: number; column: number; visible: boolean; startScanline: number; endScanline: number };
  adapter: string;
  /** The BIOS mode, or null where there is no BIOS. */
  mode: number | null;
  page: number;
  /** Rises when the screen is seen to change. */
  generation: number;
  /** Whether bit 7 of an attribute blinks, or brightens the background. Default: it blinks. */
  blink?: boolean | undefined;
  /** Keys that the running program has not read yet, if the machine can tell. */
  keysWaiting?: number | undefined;
  /** Present in a graphics mode, where there is no text. `digest` follows the pixels, if that was asked and can be done. */
  picture?: { digest: number | undefined } | undefined;
}

export interface ScreenOptions extends CallOptions {
  /** One of a series of looks, most of which find no change. */
  watching?: boolean | undefined;
  digestPicture?: boolean | undefined;
}

export type Frame = Framebuffer;

export interface Typing {
  /** Typed first. A line break is a single CR. */
  text: string;
  /** BIOS words: the scan code in the high byte, the character in the low one. */
  keys: readonly number[];
  /** The pause between one key and the next. */
  delayMs: number;
}

export interface ReadOptions extends CallOptions {
  /** A slow target refuses a larger file before it sends any. */
  maxBytes?: number | undefined;
}

export interface FileEntry {
  name: string;
  directory: boolean;
  size: number;
  /** The machine's local time, as `1994-05-31T06:22:00`. Empty for a drive. */
  modified: string;
}

export interface CommandResult {
  output: string;
  /** False if time ran out before the next prompt. */
  finished: boolean;
  /** Whether the start of the output is missing. */
  truncated: boolean;
  exitCode?: number | undefined;
}

/**
 * A machine that can be seen and driven. Calls may overlap. Paths are relative to its root, with
 * either separator. Refusals are RetroErrors: `unsupported`, `denied`, `not-found`, `exists`,
 * `bad-path`, `too-large` or `busy`.
 */
export interface Target {
  /** Whether it has been reached, or started, and not been lost since. */
  readonly connected: boolean;
  status(options?: CallOptions): Promise<TargetStatus>;
  /** The agent's counters. */
  diagnostics?(options?: CallOptions): Promise<Record<string, number | boolean> | undefined>;
  capabilities(options?: CallOptions): Promise<TargetCapabilities>;
  screen(options?: ScreenOptions): Promise<Screen>;
  graphics(options?: CallOptions): Promise<Frame>;
  /** Returns once every key is in. An error says how many were. */
  type(typing: Typing, options?: CallOptions): Promise<void>;
  /** For a target that knows better than its screen shows when a command ends and what it printed. */
  runCommand?(command: string, options: CallOptions & { timeoutMs: number }): Promise<CommandResult>;
  readFile(path: string, options?: ReadOptions): Promise<Buffer>;
  /** Writes the whole file or leaves the old one. */
  writeFile(path: string, data: Buffer, options: CallOptions & { overwrite: boolean }): Promise<void>;
  /** An empty path is the root. */
  listFiles(path: string, options?: CallOptions): Promise<FileEntry[]>;
  /** Deletes a file or an empty folder. */
  deleteFile(path: string, options?: CallOptions): Promise<void>;
  makeDirectory(path: string, options?: CallOptions): Promise<void>;
  close(): Promise<void>;
}
