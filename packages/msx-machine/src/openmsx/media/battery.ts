import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { folderNameOf, hasCode, KeptChanges, type WaitOptions, writeFileAtomic } from "@retro/core";
import type { OpenMsx } from "@retro/openmsx-ctl";
import type { Kept } from "./changes.js";

const LAYOUT = "v1";

/** One SRAM, EEPROM, flash or clock chip, as `battery_memories` lists it. */
export interface Memory {
  debuggable: string;
  /** The file that openMSX has in the slot, or the name of the extension or machine. */
  holder: string;
  /** The holder, but for a private copy its original. */
  owner: string;
  name: string;
  start: number;
  length: number;
  checksum: string;
}

interface Seen extends Memory {
  data: Buffer;
  /** What it held when it was new. For flash, that is the ROM. */
  initial?: Buffer | undefined;
}

const idOf = ({ owner, name }: Memory): string => `${owner}\0${name}`;

function readIfThere(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch((error: unknown) => {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) throw error;
    return undefined;
  });
}

/**
 * Carries battery-backed memories from one run to the next, as `sram/v1/OWNER/NAME` in the state folder.
 * An attached openMSX does that itself, and then this only keeps what going back takes from them.
 */
export class Battery {
  /** Saved games that were set aside, because the machine went back to before them. */
  readonly kept: Kept[] = [];
  /** The file names of the cartridges that have had such a memory. */
  readonly cartridgeNames = new Set<string>();
  #seen = new Map<string, Seen>();

  constructor(
    private readonly emulator: OpenMsx,
    private readonly stateFolder: string,
  ) {}

  /** Gives the memories that are new in the machine what they held last time. */
  restore(memories: readonly Memory[]): Promise<void> {
    return this.#follow(memories, {}, async (now, before) => {
      if (!this.emulator.owned || before?.holder === now.holder) return this.#storeIfChanged(now, before);
      now.initial = now.data;
      const stored = await readIfThere(this.#pathOf(now));
      if (!stored) return;
      const initial = await readIfThere(`${this.#pathOf(now)}.initial`);
      // Only what the guest wrote, or the old ROM would cover a flash cartridge that was rebuilt.
      now.data = Buffer.from(
        now.data.map((byte, at) => (stored[at] === initial?.[at] ? byte : (stored[at] ?? byte))),
      );
      await this.emulator.write(now.debuggable, now.start, now.data);
    });
  }

  /** Stores what the guest has written. */
  store(memories: readonly Memory[], wait: WaitOptions): Promise<void> {
    return this.#follow(memories, wait, (now, before) => this.#storeIfChanged(now, before));
  }

  /** Keeps what the guest has written apart, as it has not caught up with where it was before a step back. */
  storeApart(memories: readonly Memory[], wait: WaitOptions): Promise<void> {
    return this.#follow(memories, wait, async (now, before) => {
      if (before && !before.data.equals(now.data)) await this.#setAside(now, now.data);
    });
  }

  /** What they hold now is not the guest's doing, so it is not stored. */
  wentBack(memories: readonly Memory[]): Promise<void> {
    return this.#follow(memories, {}, async (now, before) => {
      if (!this.emulator.owned && before && !before.data.equals(now.data))
        await this.#setAside(now, before.data);
    });
  }

  async #follow(
    memories: readonly Memory[],
    wait: WaitOptions,
    onChange: (now: Seen, before: Seen | undefined) => Promise<void>,
  ): Promise<void> {
    for (const memory of memories) {
      const before = this.#seen.get(idOf(memory));
      if (before?.holder === memory.holder && before.checksum === memory.checksum) continue;
      const data = await this.emulator.read(memory.debuggable, memory.start, memory.length, wait);
      const now = { ...memory, data, initial: before?.holder === memory.holder ? before.initial : undefined };
      await onChange(now, before);
      this.#seen.set(idOf(memory), now);
      this.cartridgeNames.add(basename(memory.holder).toLowerCase());
    }
    this.#seen = new Map([...this.#seen].filter(([id]) => memories.some((memory) => idOf(memory) === id)));
  }

  async #storeIfChanged(now: Seen, before: Seen | undefined): Promise<void> {
    if (!this.emulator.owned || before?.holder !== now.holder || before.data.equals(now.data)) return;
    const path = this.#pathOf(now);
    const stored = await readIfThere(path);
    // The guest did not start from it: the machine went back, or another one has saved meanwhile.
    if (stored && !stored.equals(before.data) && !stored.equals(now.data)) await this.#setAside(now, stored);
    if (now.initial && now.name.endsWith("flash")) await writeFileAtomic(`${path}.initial`, now.initial);
    await writeFileAtomic(path, now.data);
  }

  async #setAside(memory: Memory, content: Buffer): Promise<void> {
    const name = `${basename(memory.owner)}.${fileNameOf(memory)}`;
    const folder = await new KeptChanges(this.stateFolder, memory.owner).keep([{ name, content }]);
    this.kept.push({ owner: idOf(memory), folder, names: [name] });
  }

  #pathOf(memory: Memory): string {
    return join(this.stateFolder, "sram", LAYOUT, folderNameOf(memory.owner), fileNameOf(memory));
  }
}

const fileNameOf = ({ name }: Memory): string => name.replace(/\W+/g, "-");
