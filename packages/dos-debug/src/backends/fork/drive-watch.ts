import type { Stats } from "node:fs";
import { lstat, readdir, readFile, readlink, realpath } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { isPartialFile, within } from "@retro/core";
import { attributesOf, MAX_DRIVE_BYTES, MAX_DRIVE_ENTRIES, stampOf, upperCaseName } from "@retro/dos-files";
import type { ChangesRequest, DriveChange } from "../backend.js";

/** Files get the guest's time, which stands still during a halt. One further outside the run was chosen by the program. */
const DATE_SLACK_MS = 3000;
/** Where DOSBox-X notes attributes that the host's files have no form for. */
const SIDE_FILE = /(^|[\\/])\.DBLOCALFILE_/;
/** The mode of a link in /proc tells how its file was opened. */
const OPEN_FOR_WRITING = 0o200;

const FLUSH_MS = 1000;

interface Seen {
  place: string;
  info: Stats;
}

/** Finds what DOSBox-X has changed in its folder, by comparing that with the last look. */
export class DriveWatch {
  /** `flush` makes it write out what it holds of open files. */
  emulator: { pid: number | undefined; flush(): Promise<void> } | undefined;
  /** Told whenever the folder has grown beyond the size of drive C, which DOSBox-X does not heed. */
  onOverfull: (() => void) | undefined;
  #stamps = new Map<string, string>();
  /** Changed files that were still open, and whose closing is news. */
  #open = new Set<string>();
  #bytes = 0;
  readonly #startedMs = Date.now();

  constructor(private readonly root: string) {}

  async take({ openLimit = Infinity, hasExited = false, isLast }: ChangesRequest): Promise<DriveChange[]> {
    // That cannot be done in protected mode, and then the open files are kept as far as they have come.
    if (isLast && !hasExited && this.emulator)
      await within(
        this.emulator.flush().catch(() => {}),
        { timeoutMs: FLUSH_MS },
      );
    const seen = await this.#look();
    const changes: DriveChange[] = [];
    for (const path of this.#stamps.keys()) {
      if (seen.has(path)) continue;
      changes.push({ path, now: "deleted" });
      this.#stamps.delete(path);
      this.#open.delete(path);
    }
    const suspects = [...seen].filter(
      ([path, { info }]) => this.#open.has(path) || this.#stamps.get(path) !== markOf(info),
    );
    const isOpen = hasExited || suspects.length === 0 ? () => false : await this.#openFiles();
    for (const [path, { place, info }] of suspects) {
      const attributes = attributesOf(info);
      const open = info.isFile() && isOpen(place);
      if (open && (info.size > openLimit || this.#stamps.get(path) === markOf(info))) continue;
      if (info.isDirectory()) changes.push({ path, now: "folder", attributes });
      else {
        // The running program may be at it again, and then the next look gets it.
        const data = await readFile(place).catch(() => undefined);
        const after = await lstat(place).catch(() => undefined);
        if (!data || !after || (!open && markOf(after) !== markOf(info))) continue;
        const dated =
          info.mtimeMs < this.#startedMs - DATE_SLACK_MS || info.mtimeMs > info.ctimeMs + DATE_SLACK_MS;
        changes.push({
          path,
          now: "file",
          [open ? "open" : "whole"]: { data, modified: info.mtime, attributes, dated },
        });
      }
      this.#stamps.set(path, markOf(info));
      this.#open[open ? "add" : "delete"](path);
    }
    return changes;
  }

  async skip(): Promise<void> {
    const seen = await this.#look();
    this.#stamps = new Map([...seen].map(([path, { info }]) => [path, markOf(info)]));
    const isOpen = await this.#openFiles();
    this.#open = new Set(
      [...seen].filter(([path, { place }]) => this.#open.has(path) && isOpen(place)).map(([path]) => path),
    );
  }

  async #look(): Promise<Map<string, Seen>> {
    const names = (await readdir(this.root, { recursive: true })).filter(
      (name) => !SIDE_FILE.test(name) && !isPartialFile(basename(name)),
    );
    const seen = new Map<string, Seen>();
    let bytes = 0;
    await Promise.all(
      names.map(async (name) => {
        const place = join(this.root, name);
        const info = await lstat(place).catch(() => undefined);
        if (info) seen.set(upperCaseName(name.replaceAll(sep, "\\")), { place, info });
        if (info?.isFile()) bytes += info.size;
      }),
    );
    if (
      bytes > Math.max(MAX_DRIVE_BYTES, this.#bytes) ||
      seen.size > Math.max(MAX_DRIVE_ENTRIES, this.#stamps.size)
    )
      this.onOverfull?.();
    this.#bytes = bytes;
    return seen;
  }

  /** Only Linux tells. Elsewhere, any file may be open until the program has exited. */
  async #openFiles(): Promise<(place: string) => boolean> {
    const folder = `/proc/${this.emulator?.pid}/fd`;
    const descriptors = await readdir(folder).catch(() => undefined);
    if (!descriptors) return () => true;
    const open = new Set<string>();
    for (const link of descriptors.map((descriptor) => join(folder, descriptor))) {
      const [target, info] = await Promise.all([readlink(link), lstat(link)]).catch(() => []);
      if (target && info && info.mode & OPEN_FOR_WRITING) open.add(target);
    }
    // A process that has died has no descriptors, and has finished none of its files.
    if ((await readdir(folder).catch(() => [])).length === 0) return () => true;
    const root = await realpath(this.root);
    return (place) => open.has(root + place.slice(this.root.length));
  }
}

/** A folder's own times change with what it holds. */
const markOf = (info: Stats): string => (info.isDirectory() ? "folder" : stampOf(info));
