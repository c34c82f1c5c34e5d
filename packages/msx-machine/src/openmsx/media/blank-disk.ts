import { randomUUID } from "node:crypto";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { type OpenMsx, tcl } from "@retro/openmsx-ctl";

/** An empty floppy that openMSX has formatted, with the boot sector that its own folder disks have. */
export async function blankDisk(
  emulator: OpenMsx,
  scratchFolder: string,
  { kilobytes = 720, signal }: { kilobytes?: 360 | 720; signal?: AbortSignal | undefined } = {},
): Promise<Buffer> {
  const path = join(scratchFolder, `${randomUUID()}.dsk`);
  try {
    await emulator.command(tcl`diskmanipulator create ${path} ${kilobytes}`, { signal });
    return await readFile(path);
  } finally {
    await rm(path, { force: true });
  }
}
