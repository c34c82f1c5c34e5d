import { constants, type Stats } from "node:fs";
import {
  cp,
  lstat,
  mkdir,
  readdir,
  readFile,
  readlink,
  realpath,
  rm,
  rmdir,
  utimes,
  writeFile,
} from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { RetroError, setReadOnly } from "@retro/core";
import { upperCaseName } from "@retro/dos-files";

const OWNER_WRITES = 0o200;

/** A folder has no data. */
export interface DriveFile {
  path: string;
  data: Buffer | undefined;
  modified: number;
  readOnly: boolean;
}

/** How a drive differs from a fresh one. Parents come before what is in them. */
export interface DriveState {
  files: DriveFile[];
  deleted: string[];
}

/** DOSBox-X names a new file in the letter case that the program used. */
const keyOf = (path: string): string => upperCaseName(path);
/** Reading a file moves its access time, on all but a few file systems. */
const stampOf = (info: Stats): string => (info.isDirectory() ? "folder" : `${info.atimeMs} ${info.ctimeMs}`);

/** The fork's drive C, as far as the guest has touched it. */
export class DriveStates {
  /** The emulator's process. */
  pid: number | undefined;
  /** Of the files that the launch had, when they were last as it had them. Undefined for one that a state brought. */
  readonly #launched = new Map<string, { path: string; stamp: string | undefined }>();

  /** `spare` is a folder for a copy of the drive, from which files come back that only another history has touched. */
  constructor(
    private readonly root: string,
    private readonly spare: string,
    readonly program: string,
  ) {}

  /** Must see the drive as it is before the emulator starts. */
  async prepare(): Promise<void> {
    await cp(this.root, this.spare, {
      recursive: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
    });
    for (const { path, info } of (await this.#look()).values()) {
      await utimes(join(this.root, path), info.mtime, info.mtime);
      await this.#stampAsLaunched(path);
    }
  }

  async touched(): Promise<DriveState> {
    const [present, open] = [await this.#look(), await this.#openFiles()];
    const files: DriveFile[] = [];
    for (const [key, { path, info }] of present) {
      const isUsed = open.has(key) || key === keyOf(this.program);
      if (isUsed || stampOf(info) !== this.#launched.get(key)?.stamp)
        files.push(await fileAt(this.root, path));
    }
    const deleted = [...this.#launched].filter(([key]) => !present.has(key)).map(([, { path }]) => path);
    return { files, deleted };
  }

  /** All other files become the launch's. Files are rewritten in place, since the emulator may have them open. */
  async restore({ files, deleted }: DriveState): Promise<void> {
    if (files.some(({ path }) => !join(this.root, path).startsWith(this.root + sep)))
      throw new RetroError("bad-state", "caller", "The state has a file outside drive C.");
    const own = new Map(files.map((file) => [keyOf(file.path), file]));
    const gone = new Set(deleted.map(keyOf));
    const present = await this.#look();
    for (const [key, { path, info }] of [...present].reverse()) {
      if (
        own.get(key)?.path === path ||
        (!own.has(key) && !gone.has(key) && this.#launched.get(key)?.path === path)
      )
        continue;
      present.delete(key);
      // A folder stays for the sake of what stays in it.
      if (info.isDirectory()) await rmdir(join(this.root, path)).catch(() => {});
      else await rm(join(this.root, path));
    }
    for (const [key, { path, stamp }] of this.#launched) {
      const info = present.get(key)?.info;
      if (own.has(key) || gone.has(key) || (info && stampOf(info) === stamp)) continue;
      await this.#put(await fileAt(this.spare, path));
      await this.#stampAsLaunched(path);
    }
    for (const [key, file] of own) {
      await this.#put(file);
      const launched = this.#launched.get(key);
      if (launched && file.data) launched.stamp = undefined;
    }
  }

  /** The DOS paths of those that the launch had too, but with other bytes. */
  async differing(files: readonly DriveFile[]): Promise<string[]> {
    const paths: string[] = [];
    for (const { path, data } of files) {
      const launched = this.#launched.get(keyOf(path));
      const before = data && launched && (await fileAt(this.spare, launched.path)).data;
      if (data && before && !before.equals(data)) paths.push(keyOf(path).replaceAll(sep, "\\"));
    }
    return paths;
  }

  /** In upper case. Only Linux tells. */
  async #openFiles(): Promise<Set<string>> {
    const [folder, root] = [`/proc/${this.pid}/fd`, await realpath(this.root)];
    const links = await readdir(folder).catch((): string[] => []);
    const targets = await Promise.all(links.map((link) => readlink(join(folder, link)).catch(() => root)));
    return new Set(targets.map((target) => keyOf(relative(root, target))));
  }

  async #put({ path, data, modified, readOnly }: DriveFile): Promise<void> {
    const place = join(this.root, path);
    const old = await lstat(place).catch(() => undefined);
    if (old && old.isDirectory() !== !data) await rm(place, { recursive: true });
    else if (old && data) await setReadOnly(place, false);
    await mkdir(data ? dirname(place) : place, { recursive: true });
    if (data) await writeFile(place, data);
    if (data && readOnly) await setReadOnly(place, true);
    await utimes(place, new Date(modified), new Date(modified));
  }

  async #stampAsLaunched(path: string): Promise<void> {
    this.#launched.set(keyOf(path), { path, stamp: stampOf(await lstat(join(this.root, path))) });
  }

  async #look(): Promise<Map<string, { path: string; info: Stats }>> {
    const paths = (await readdir(this.root, { recursive: true })).sort();
    return new Map(
      await Promise.all(
        paths.map(async (path) => [keyOf(path), { path, info: await lstat(join(this.root, path)) }] as const),
      ),
    );
  }
}

async function fileAt(root: string, path: string): Promise<DriveFile> {
  const info = await lstat(join(root, path));
  const data = info.isFile() ? await readUnnoticed(join(root, path)) : undefined;
  return { path, data, modified: Math.round(info.mtimeMs), readOnly: (info.mode & OWNER_WRITES) === 0 };
}

/** Leaves the access time alone where the system can, so that the file does not pass for one that the guest has read. */
export function readUnnoticed(path: string): Promise<Buffer> {
  return readFile(path, { flag: constants.O_RDONLY | (constants.O_NOATIME ?? 0) });
}
