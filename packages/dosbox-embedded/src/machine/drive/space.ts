import { MAX_DRIVE_BYTES, MAX_DRIVE_ENTRIES } from "@retro/dos-files";

export interface Usage {
  bytes: number;
  entries: number;
}

/**
 * How full the drive is. It is counted along, and not measured, so that a state's replay sees the same free
 * space in a folder that holds other files by now.
 */
export class Space {
  #used: Usage = { bytes: 0, entries: 0 };

  constructor(private readonly timeline: { readonly edition: number }) {}

  /** The past of a version 1 state ran on DOSBox's bare drive, without limit, attributes or accents, and replays on it. */
  get isBare(): boolean {
    return this.timeline.edition < 2;
  }

  get freeBytes(): number {
    return this.isBare ? Infinity : Math.max(MAX_DRIVE_BYTES - this.#used.bytes, 0);
  }

  get freeEntries(): number {
    return this.isBare ? Infinity : MAX_DRIVE_ENTRIES - this.#used.entries;
  }

  add(bytes: number, entries = 0): void {
    this.#used = { bytes: this.#used.bytes + bytes, entries: this.#used.entries + entries };
  }

  save(): Usage {
    return this.#used;
  }

  restore(used: Usage): void {
    this.#used = used;
  }
}
