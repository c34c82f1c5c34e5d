import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import {
  chmod,
  mkdir,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  stat,
  utimes,
  writeFile,
} from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { hasCode, messageOf, RetroError } from "./errors.js";
import { partialFileName, removeAbandonedFiles } from "./partial-files.js";

/** Bytes, or a file to copy, which spares memory where a disk image is large. */
export type FileContent = Uint8Array | string | { copyOf: string };

const FILES_AT_ONCE = 128;
const WRITE_PERMISSIONS = { all: 0o222, owner: 0o200 };

export const sha256 = (data: Uint8Array | string): string => createHash("sha256").update(data).digest("hex");

export async function digestOfContent(content: FileContent): Promise<string> {
  if (typeof content === "string" || content instanceof Uint8Array) return sha256(content);
  const hash = createHash("sha256");
  await pipeline(createReadStream(content.copyOf), hash);
  return hash.digest("hex");
}

/**
 * Writes a whole file or leaves the old one as it was. Missing folders are made, a link to a file is
 * followed, and a file that is replaced keeps its permissions. For a path that a user gave, see `HostFile`.
 */
export async function writeFileAtomic(path: string, content: FileContent, modified?: Date): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const old = await stat(target).catch(() => undefined);
  // Renaming would replace a device or a pipe instead of writing to it.
  if (old && !old.isFile())
    throw new RetroError("write-failed", "caller", `Could not write ${path}: it is not a regular file.`);
  const partial = join(dirname(target), partialFileName());
  try {
    await mkdir(dirname(target), { recursive: true });
    await removeAbandonedFiles(dirname(target));
    const isCopy = typeof content === "object" && "copyOf" in content;
    await writeFile(partial, isCopy ? createReadStream(content.copyOf) : content, { flush: true });
    // Some file systems, such as FAT, have no permissions to set.
    if (old) await chmod(partial, old.mode & 0o777).catch(() => {});
    if (modified) await utimes(partial, modified, modified);
    await rename(partial, target);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    throw writeFailed(path, cause);
  }
}

/** Works on many files at a time, since each waits for the disk. A failure is thrown once nothing is under way. */
export async function forEachFile<T>(files: readonly T[], work: (file: T) => Promise<void>): Promise<void> {
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const results = await Promise.allSettled(files.slice(start, start + FILES_AT_ONCE).map(work));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}

export const isReadOnly = ({ mode }: { mode: number }): boolean => (mode & WRITE_PERMISSIONS.owner) === 0;

/** Does nothing if the file is missing, or its file system has no permissions. */
export async function setReadOnly(path: string, readOnly: boolean): Promise<void> {
  const info = await stat(path).catch(() => undefined);
  if (!info || isReadOnly(info) === readOnly) return;
  const mode = readOnly ? info.mode & ~WRITE_PERMISSIONS.all : info.mode | WRITE_PERMISSIONS.owner;
  await chmod(path, mode & 0o777).catch(() => {});
}

export function writeFailed(path: string, cause: unknown): RetroError {
  const reason = messageOf(cause).split(",")[0];
  return new RetroError("write-failed", "host", `Could not write ${path}: ${reason}.`, { cause });
}

/** Writes files into a folder: none if a name is taken by a different file, unless `overwrite`. */
export async function writeFileSet(
  folder: string,
  files: ReadonlyMap<string, Buffer>,
  overwrite = false,
): Promise<void> {
  for (const [name, data] of overwrite ? [] : files) {
    const path = join(folder, name);
    if (data.equals(await readFile(path).catch(() => data))) continue;
    throw new RetroError("exists", "caller", `${path} exists and differs. Add --overwrite to replace it.`);
  }
  for (const [name, data] of files) await writeFileAtomic(join(folder, name), data);
}

/** Reads a regular file that a user named, refusing one over `maxBytes` before reading it. */
export async function readUserFile(path: string, maxBytes: number): Promise<Buffer> {
  try {
    const info = await stat(path);
    if (!info.isFile()) throw new RetroError("not-a-file", "caller", `${path} is not a regular file.`);
    if (info.size > maxBytes) {
      throw new RetroError(
        "too-large",
        "caller",
        `${path} has ${info.size} bytes; the limit is ${maxBytes}.`,
      );
    }
    return await readFile(path);
  } catch (cause) {
    if (cause instanceof RetroError) throw cause;
    if (hasCode(cause, "ENOENT", "ENOTDIR")) {
      throw new RetroError("not-found", "caller", `${path} does not exist.`, { cause });
    }
    throw new RetroError("read-failed", "host", `Could not read ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** The names in a folder that may not have been made yet. */
export function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  });
}
