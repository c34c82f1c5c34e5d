import { RetroError } from "@retro/core";

export type ApplicationFormat = "manifest" | "com" | "bload" | "flat-rom";

export interface Segment {
  space: "ram" | "vram";
  address: number;
  data: Buffer;
}

export interface Entry {
  mode: "none" | "call" | "run";
  address: number;
}

/** A manifest's `mapper`: a name, or flat settings such as `{ "type": "ascii8" }`. */
export type Mapper = string | Record<string, string | number | boolean>;

export interface Application {
  format: ApplicationFormat;
  name: string;
  segments: Segment[];
  entry: Entry | undefined;
  requires: string[];
  mapper: Mapper | undefined;
  /** What is odd about the file, but does not keep it from loading. */
  note?: string | undefined;
  /** Present for a cartridge, which has no segments if it cannot be laid out in 64 KB. */
  rom?: { size: number; init: number | undefined; basicText: number | undefined };
}

/** What a file's bytes say about it. */
export type Contents = Pick<Application, "segments" | "entry"> & Partial<Application>;

export const SPACE_SIZES = { ram: 0x10000, vram: 0x20000 };

export function badApplication(path: string, problem: string): RetroError {
  return new RetroError("bad-application", "caller", `${path} ${problem}.`);
}
