// What loading means on any channel.

import { hex, type WaitOptions } from "@retro/core";
import type { Entry } from "@retro/msx-files";
import { assemble } from "@retro/z80";
import type { Block } from "./memory.js";
import type { Screen } from "./screen.js";
import type { Settings } from "./settings.js";
import { formatSlot } from "./slots.js";

export interface LoadOptions extends WaitOptions {
  /** Default: what the file says. */
  execute?: Entry["mode"] | undefined;
  /** Default: true. */
  verify?: boolean | undefined;
}

export interface Outcome {
  /** Whether the CPU was seen to reach the entry. */
  started?: boolean | undefined;
  /** For a call: whether it came back, and with what. */
  returned?: boolean | undefined;
  registers?: Record<string, string> | undefined;
  flags_set?: string | undefined;
}

export interface Loaded extends Outcome, Partial<Screen> {
  segments?: { space: string; address: string; length: number; slot?: string | undefined }[];
  verified?: boolean;
  entry?: string | undefined;
  execute: Entry["mode"];
  /** The file's name on the machine's disk. */
  dos_file?: string;
}

export function describeLoad(blocks: readonly Block[], entry: Entry | undefined, verified: boolean): Loaded {
  const segments = blocks.map(({ space, address, data, slot }) => ({
    space,
    address: hex(address, 4),
    length: data.length,
    slot: slot && formatSlot(slot),
  }));
  return { segments, verified, entry: entry && hex(entry.address, 4), execute: entry?.mode ?? "none" };
}

export function assembleSource(
  { env, userRoot }: Settings,
  source: string,
  origin: number,
  { signal }: WaitOptions,
): ReturnType<typeof assemble> {
  return assemble(source, { origin, env, includeFolder: userRoot, signal });
}
