import { readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { badArgument, RetroError, readUserFile, throwIfCancelled, writeFileAtomic } from "@retro/core";
import { readImageFile, writeImageFile } from "@retro/msx-files";
import { type OpenMsx, tcl } from "@retro/openmsx-ctl";
import { forgetCachedSectors } from "./dos-cache.js";
import { findDevice, insertDisk, inspectMedia, type Medium } from "./media.js";
import { realPathOf } from "./origin.js";

export interface DiskFile {
  /** An 8.3 name, in any letter case. */
  name: string;
  data: Uint8Array;
  /** Default: `hda` if the machine has one, since that is then drive A, and otherwise `diska`. */
  device?: string | undefined;
  /** A host image or folder instead of a drive. A missing `.dsk` is created, formatted to 720 KB. */
  image?: string | undefined;
  /** An empty folder. */
  scratchFolder: string;
  signal?: AbortSignal | undefined;
}

export interface Drive extends Medium {
  device: string;
  path: string;
}

const MAX_REPLACED_BYTES = 64 * 1024 * 1024;

export function dosName(text: string): string {
  const name = text.trim().replace(/[a-z]/g, (letter) => letter.toUpperCase());
  if (!/^[\w$&#%()@^{}'`!~-]{1,8}(\.[\w$&#%()@^{}'`!~-]{1,3})?$/.test(name)) {
    const rule =
      "up to 8 letters or digits, then a dot and up to 3, with no drive or directory, as in HELLO.BAS";
    throw new RetroError("bad-path", "caller", `"${text}" is not an MSX-DOS file name. Use ${rule}.`);
  }
  if (/^(CON|AUX|PRN|LST|NUL)(\.|$)/.test(name)) {
    throw new RetroError("bad-path", "caller", `MSX-DOS takes ${name} for a device. Choose another name.`);
  }
  return name;
}

/** `check` may refuse the result, and then the folder is put back as it was. */
async function writeFolderFile(
  folder: string,
  { name, data }: DiskFile,
  check?: () => Promise<void>,
): Promise<boolean> {
  const namesake = (await readdir(folder)).find((entry) => entry.toUpperCase() === name);
  const path = join(folder, namesake ?? name);
  const old = namesake === undefined ? undefined : await readUserFile(path, MAX_REPLACED_BYTES);
  if (old && !((await stat(path)).mode & 0o222)) throw writeProtected(path);
  await writeFileAtomic(path, data);
  try {
    if (!(await readFile(path)).equals(data)) {
      throw new RetroError("verify-failed", "host", `${path} read back differently.`);
    }
    await check?.();
    return old !== undefined;
  } catch (error) {
    await (old ? writeFileAtomic(path, old) : rm(path));
    throw error;
  }
}

function writeProtected(path: string): RetroError {
  return new RetroError("write-protected", "caller", `${path} is write-protected. Use a writable copy.`);
}

export async function checkWritable(path: string): Promise<void> {
  const info = await stat(path).catch(() => undefined);
  if (info && !(info.mode & 0o222)) throw writeProtected(path);
}

/** Writes to a host image or folder, and returns whether a file was replaced. A missing image starts as `blank`. */
export async function putOnHost(
  path: string,
  file: DiskFile,
  blank: () => Promise<Buffer>,
): Promise<boolean> {
  await checkWritable(path);
  const info = await stat(path).catch(() => undefined);
  if (info)
    return info.isDirectory() ? writeFolderFile(path, file) : writeImageFile(path, file.name, file.data);
  if (!/\.dsk$/i.test(path)) {
    throw new RetroError(
      "not-found",
      "caller",
      `${path} does not exist. Name a .dsk file to have it created.`,
    );
  }
  const scratch = join(file.scratchFolder, "new.dsk");
  await writeFile(scratch, await blank());
  await writeImageFile(scratch, file.name, file.data);
  await writeFileAtomic(path, { copyOf: scratch });
  return false;
}

/** Inserting the disk again flushes openMSX's buffers and raises the drive's disk-changed signal. */
async function writeFloppy(
  emulator: OpenMsx,
  { device, path }: Drive,
  file: DiskFile,
  patch?: string,
): Promise<boolean> {
  const reinsert = (): Promise<string> => insertDisk(emulator, device, path, patch);
  const checkFits = async (): Promise<void> => {
    await reinsert();
    const copy = join(file.scratchFolder, "seen.dsk");
    await emulator.command(tcl`diskmanipulator savedsk ${device} ${copy}`);
    if ((await readImageFile(copy, file.name))?.equals(file.data)) return;
    const message = `${file.name} does not fit: the MSX sees only 720 KB and 112 names of ${path}.`;
    throw new RetroError("disk-full", "caller", `${message} Nothing was changed.`);
  };
  await reinsert();
  try {
    // Only an attached openMSX, or raw Tcl, has a folder itself in a drive.
    const isFolder = (await stat(path)).isDirectory();
    return await (isFolder
      ? writeFolderFile(path, file, checkFits)
      : writeImageFile(path, file.name, file.data));
  } finally {
    await reinsert();
  }
}

/** A hard disk cannot be inserted again while the power is on, but reading from it also turns its buffer over. */
async function writeHardDisk(emulator: OpenMsx, { device, path }: Drive, file: DiskFile): Promise<boolean> {
  const turnOver = tcl`catch {diskmanipulator dir ${device}}; catch {diskmanipulator dir ${`${device}1`}}`;
  await emulator.command(turnOver);
  const replaced = await writeImageFile(path, file.name, file.data);
  await emulator.command(turnOver);
  return replaced;
}

/** Writes to the disk in a drive, which the MSX must not use meanwhile. Returns whether a file was replaced. */
export async function putInDrive(
  emulator: OpenMsx,
  drive: Drive,
  file: DiskFile,
  patch?: string,
): Promise<boolean> {
  if (drive.readOnly) throw writeProtected(`The disk in ${drive.device}`);
  await checkWritable(drive.path);
  // From here on a cancellation must not skip the clean-up.
  throwIfCancelled(file.signal);
  await forgetCachedSectors(emulator);
  return drive.device.startsWith("hd")
    ? writeHardDisk(emulator, drive, file)
    : writeFloppy(emulator, drive, file, patch);
}

async function driveHolding(drives: Map<string, Medium>, image: string): Promise<string | undefined> {
  for (const [device, { path }] of drives) {
    if (path && (await realPathOf(path)) === (await realPathOf(image))) return device;
  }
  return undefined;
}

/** The drive that a file is meant for. Undefined for an `image` that is in none. */
export async function findDrive(
  emulator: OpenMsx,
  { device: named, image, signal }: Pick<DiskFile, "device" | "image" | "signal">,
): Promise<Drive | undefined> {
  if (named && image) throw badArgument("Give a device or an image, not both.");
  const media = await inspectMedia(emulator, signal);
  const drives = new Map([...media].filter(([device]) => /^(disk|hd)/.test(device)));
  const wanted = image ? await driveHolding(drives, image) : (named ?? (drives.has("hda") ? "hda" : "diska"));
  if (!wanted) return undefined;
  if (drives.size === 0) {
    const advice = "Name an image or folder to write to, or boot the disk or dos profile.";
    throw new RetroError("no-such-device", "caller", `This machine has no disk drive. ${advice}`);
  }
  const [device, { path, readOnly }] = findDevice(media, wanted);
  if (!drives.has(device)) throw badArgument(`${device} is not a disk drive.`);
  if (!path || !(await stat(path).catch(() => undefined)))
    throw new RetroError("no-disk", "caller", `${device} holds no image or folder. Insert one first.`);
  return { device, path, readOnly };
}
