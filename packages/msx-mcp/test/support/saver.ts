import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { extensionOf, FLOPPY_EXTENSION, guestProgram } from "@retro/test-kit";
import { addressesOf, type Msx, type Result } from "./server.js";

export const at = addressesOf("SAVER.ROM");
export const SECTOR = 512;
/** On a 720 KB disk. */
export const ROOT_SECTOR = 7;
export const FIRST_FILE_SECTOR = 14;
const SECTORS_PER_TRACK = 9;
const COMMAND = { writeSector: 1, readSram: 2, writeSram: 3 };

export const IDE =
  extensionOf(`<SunriseIDE id="ide"><mem base="0x0000" size="0x10000"/><rom><size>64</size></rom>
  <master><type>IDEHD</type><filename>own.dsk</filename><size>1</size></master></SunriseIDE>`);

export function put(path: string, data: string | Uint8Array): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, data);
  return path;
}

/** SAVER.ROM as a 128 KB cartridge, which ends in `mark`. */
export function saverRom(mark = 0): Buffer {
  const rom = Buffer.alloc(0x20000, 0xff).fill(mark, 0x1ffff);
  readFileSync(guestProgram("SAVER.ROM")).copy(rom);
  return rom;
}

export interface Project {
  folder: string;
  cartridge: string;
  /** An unformatted image, full of dots. */
  disk: string;
  /** The arguments of a boot with the cartridge, the drives and the disk. */
  machine: Result;
}

export function newProject(parent: string): Project {
  const folder = mkdtempSync(join(parent, "gäme & [1] "));
  put(join(folder, "fdc.rom"), Buffer.alloc(0x4000, 0xff));
  const cartridge = put(join(folder, "game.rom"), saverRom());
  const disk = put(join(folder, "save.dsk"), Buffer.alloc(1440 * SECTOR, "."));
  const extensions = [put(join(folder, "fdc.xml"), FLOPPY_EXTENSION)];
  const machine = { machine: "C-BIOS_MSX1", cartridge, mapper: "ASCII16SRAM2", extensions, disk };
  return { folder, cartridge, disk, machine };
}

async function order(msx: Msx, command: number[], data: Buffer): Promise<number> {
  await msx.debug("pause");
  await msx.call("memory_write", { address: at("buffer"), data_hex: data.toString("hex") });
  await msx.debug("step", { count: 4 });
  await msx.call("memory_write", { address: at("command"), data_hex: Buffer.from(command).toString("hex") });
  const { registers } = await msx.debug("continue", { until: at("finished") });
  return Number.parseInt(registers.a, 16);
}

/** Has the guest fill a sector of track 0, and stop. Resolves to the controller's status, 0 for success. */
export function writeSector(msx: Msx, number: number, content: string | Buffer): Promise<number> {
  const place = [Math.floor(number / SECTORS_PER_TRACK), (number % SECTORS_PER_TRACK) + 1];
  return order(msx, [COMMAND.writeSector, ...place], Buffer.alloc(SECTOR, content));
}

export const readSram = (msx: Msx): Promise<number> => order(msx, [COMMAND.readSram], Buffer.of(0));
export const writeSram = (msx: Msx, value: number): Promise<number> =>
  order(msx, [COMMAND.writeSram], Buffer.of(value));

/** What the drive holds, as openMSX reads it. */
export async function imageInDrive(msx: Msx, drive = "diska"): Promise<Buffer> {
  const path = join(msx.folder, "seen.dsk");
  await msx.tcl(`diskmanipulator savedsk ${drive} {${path}}`);
  return readFileSync(path);
}

/** The first character of each of an image's first nine sectors. */
export function initials(image: Buffer | string): string {
  const bytes = typeof image === "string" ? readFileSync(image) : image;
  return Array.from({ length: SECTORS_PER_TRACK }, (_, at) =>
    String.fromCharCode(bytes[at * SECTOR] ?? 0),
  ).join("");
}

/** The files of the disk in drive A, as mtools reads them. */
export async function filesInDrive(msx: Msx): Promise<Record<string, string>> {
  await imageInDrive(msx);
  const mtool = (name: string, ...args: string[]): string =>
    execFileSync(name, ["-i", join(msx.folder, "seen.dsk"), ...args], { encoding: "latin1" });
  const names = mtool("mdir", "-/", "-b").match(/^::.*[^/\n]$/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.slice(3), mtool("mtype", name)]));
}
