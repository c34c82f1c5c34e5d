import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasTool, temporaryFolder } from "@retro/test-kit";
import { onTestFinished } from "vitest";
import { Desk } from "../../src/desk.js";
import { readSettings, type Settings } from "../../src/guest/settings.js";
import type { BootOptions } from "../../src/openmsx/channel.js";
import type { LocalSession } from "../../src/openmsx/session.js";
import { type StartedEmulator, type StartOptions, startEmulator } from "../../src/openmsx/setup/start.js";

export const hasOpenMsx = hasTool(process.env.OPENMSX_BIN ?? "openmsx", "openmsx cbios");

export const sha1 = (data: Uint8Array): string => createHash("sha1").update(data).digest("hex");

export function put(path: string, data: string | Uint8Array): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, data);
  return path;
}

/** Every name under a folder, with each file's SHA-1 and time. */
export function snapshot(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const info = statSync(join(folder, name));
    return info.isFile() ? `${name} ${info.mtimeMs} ${sha1(readFileSync(join(folder, name)))}` : name;
  });
}

const config = (devices: string): string =>
  `<?xml version="1.0" ?><!DOCTYPE msxconfig SYSTEM 'msxconfig2.dtd'><msxconfig>${devices}</msxconfig>`;

export const BIOS = Buffer.alloc(0x8000, 0x76);

export const MACHINE = config(`<info><type>MSX</type></info><devices>
  <!-- <rom><filename>commented-out.rom</filename></rom> -->
  <primary slot="0"><ROM id="BIOS"><mem base="0x0000" size="0x8000"/>
    <rom><filename>own_bios.rom</filename><sha1>${sha1(BIOS)}</sha1></rom></ROM></primary>
  <primary external="true" slot="1"/><primary external="true" slot="2"/>
  <PPI id="ppi"><io base="0xA8" num="4"/><sound><volume>0</volume></sound></PPI>
  <VDP id="VDP"><io base="0x98" num="2"/><version>TMS9929A</version></VDP>
  <RTC id="clock"><io base="0xB4" num="2"/><sramname>own.cmos</sramname></RTC></devices>`);

const cartridge = (device: string): string =>
  config(`<devices><primary slot="any"><secondary slot="any">${device}</secondary></primary></devices>`);

const FLOPPY = cartridge(`<WD2793 id="floppy"><connectionstyle>Philips</connectionstyle><drives>2</drives>
  <mem base="0x4000" size="0x8000"/><rom><size>16</size></rom></WD2793>`);

const IDE = cartridge(`<SunriseIDE id="ide"><mem base="0x0000" size="0x10000"/><rom><size>64</size></rom>
  <master><type>IDEHD</type><filename>own.dsk</filename><size>1</size></master></SunriseIDE>`);

export interface Bench {
  folder: string;
  settings: Settings;
  start(options?: StartOptions): Promise<StartedEmulator>;
  boot(options?: BootOptions): Promise<LocalSession>;
}

/** A user with an empty home of their own. The variables are theirs too: none is inherited. */
export function newUser(variables: NodeJS.ProcessEnv = {}): Bench {
  const folder = temporaryFolder(onTestFinished);
  const [HOME, TMPDIR] = [join(folder, "home"), join(folder, "tmp")];
  for (const path of [HOME, TMPDIR]) mkdirSync(path);
  const { PATH, OPENMSX_BIN, OPENMSX_SYSTEM_DATA } = process.env;
  const env = { PATH, OPENMSX_BIN, OPENMSX_SYSTEM_DATA, HOME, TMPDIR, MSX_AI_USER_ROOT: folder };
  const settings = readSettings({ ...env, ...variables });
  const start = async (options?: StartOptions): Promise<StartedEmulator> => {
    const started = await startEmulator(settings, options);
    onTestFinished(() => started.emulator.close());
    return started;
  };
  const boot = async (options?: BootOptions): Promise<LocalSession> => {
    const desk = new Desk(settings);
    onTestFinished(() => desk.close());
    await desk.local.boot(options);
    return desk.local.use(async (session) => session);
  };
  return { folder, settings, start, boot };
}

/** A user whose disk and dos profiles are C-BIOS with disk controllers that have no ROM. */
export function newDiskUser(): Bench {
  const user = newUser({
    MSX_AI_BASIC_MACHINE: "C-BIOS_MSX2",
    MSX_AI_DISK_EXTENSION: "floppy.xml",
    MSX_AI_DOS_EXTENSION: "disk.xml",
    MSX_AI_DOS_HDD: "system.dsk",
  });
  put(join(user.folder, "floppy.xml"), FLOPPY);
  put(join(user.folder, "disk.xml"), IDE);
  return user;
}
