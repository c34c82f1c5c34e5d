import { mkdir, readdir, readFile, stat, utimes, writeFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { RetroError, setReadOnly, writeFileAtomic } from "@retro/core";
import { ATTRIBUTE, type DriveEntry, diskFull, MAX_DRIVE_BYTES, upperCaseName } from "@retro/dos-files";
import type { ChangesRequest, DriveChange, GuestDrive } from "../backend.js";
import { readUnnoticed } from "./drive-states.js";
import { DriveWatch } from "./drive-watch.js";

/** Drive C for DOSBox-X: a temporary copy of the host folder under 8.3 names. */
export class StagedDrive implements GuestDrive {
  readonly watch: DriveWatch;

  constructor(private readonly root: string) {
    this.watch = new DriveWatch(root);
  }

  async fill(entries: readonly DriveEntry[]): Promise<void> {
    await mkdir(this.root);
    for (const { dosPath, hostPath, isFolder, modified, attributes } of entries) {
      const path = this.#pathOf(dosPath);
      await (isFolder ? mkdir(path) : writeFile(path, await readFile(hostPath)));
      await utimes(path, modified, modified);
      if (!isFolder && attributes & ATTRIBUTE.readOnly) await setReadOnly(path, true);
    }
  }

  async list(): Promise<string[]> {
    return [...(await this.#files()).keys()];
  }

  async read(path: string): Promise<Buffer> {
    const file = (await this.#files()).get(path);
    if (!file) throw new RetroError("not-found", "caller", `There is no file C:\\${path}.`);
    return readUnnoticed(file);
  }

  async write(path: string, data: Buffer, modified?: Date): Promise<void> {
    const files = await this.#files();
    const place = files.get(path) ?? this.#pathOf(path);
    const others = await Promise.all(
      [...files.values()].filter((other) => other !== place).map((other) => stat(other)),
    );
    if (others.reduce((sum, { size }) => sum + size, data.length) > MAX_DRIVE_BYTES) throw diskFull(path);
    await setReadOnly(place, false);
    await writeFileAtomic(place, data, modified);
  }

  takeChanges(request: ChangesRequest): Promise<DriveChange[]> {
    return this.watch.take(request);
  }

  skipChanges(): Promise<void> {
    return this.watch.skip();
  }

  onOverfull(listener: () => void): void {
    this.watch.onOverfull = listener;
  }

  /** By DOS path. DOSBox-X names a new file in the letter case that the program used. */
  async #files(): Promise<Map<string, string>> {
    const entries = await readdir(this.root, { recursive: true, withFileTypes: true });
    const paths = entries
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name));
    return new Map(
      paths.map((path) => [upperCaseName(relative(this.root, path).replaceAll(sep, "\\")), path]),
    );
  }

  #pathOf(dosPath: string): string {
    return join(this.root, ...dosPath.split("\\"));
  }
}
