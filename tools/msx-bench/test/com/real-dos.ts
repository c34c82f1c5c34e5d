import { execFileSync } from "node:child_process";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { poll } from "@retro/core";
import { EmulatedLine, readSettings, startEmulator } from "@retro/msx-machine";
import { type OpenMsx, tcl } from "@retro/openmsx-ctl";
import { Cable } from "../../src/cable.js";
import { type Driver, HARDWARE } from "../../src/stand-ins.js";
import { type DosMachine, type Files, PROMPT } from "./machine.js";

const SECTOR = 512;
/** Where the master boot record has the first partition's first sector. */
const FIRST_PARTITION = 0x1c6;

/** The `dos` profile, on a copy of the user's disk, with one of the agent's devices. */
export class RealDos implements DosMachine {
  private constructor(
    readonly emulator: OpenMsx,
    readonly cable: Cable,
    private readonly folder: string,
    /** The partition, as mtools names it. */
    private readonly volume: string,
  ) {}

  static async start(driver: Driver, files: Files): Promise<RealDos> {
    const device = HARDWARE[driver];
    const settings = readSettings();
    const { emulator, scratchFolder } = await startEmulator(settings, { profile: "dos" });
    try {
      if (device.extension) await addExtension(emulator, scratchFolder, device.extension);
      if (device.cartridge) await emulator.command(tcl`carta ${device.cartridge}`);
      const line = await EmulatedLine.open(emulator, { device, fast: true });
      await line.evaluate("variable baud 57600");
      const folder = join(scratchFolder, "files");
      for (const [name, data] of Object.entries(files)) {
        await mkdir(dirname(join(folder, name)), { recursive: true });
        await writeFile(join(folder, name), data);
      }
      const image = join(scratchFolder, "hard-disk.dsk");
      await writeFile(image, await readFile(settings.dosHardDisk));
      const volume = `${image}@@${(await readFile(image)).readUInt32LE(FIRST_PARTITION) * SECTOR}`;
      execFileSync("mcopy", ["-so", "-i", volume, ...(await readdir(folder)), "::"], { cwd: folder });
      await emulator.command(tcl`hda ${image}; set power on`);
      const cable = await Cable.open(emulator, line, driver === "unapi");
      const machine = new RealDos(emulator, cable, folder, volume);
      await machine.hurryToText(PROMPT);
      return machine;
    } catch (error) {
      await emulator.close();
      throw error;
    }
  }

  async screen(): Promise<string> {
    const text = await this.emulator.command("get_screen").catch(() => "");
    return text.replace(/[^\n!-~]+$/gm, "").trimEnd();
  }

  async hurryToText(pattern: RegExp): Promise<void> {
    await this.emulator.command("set throttle off");
    const matches = async (): Promise<boolean> => pattern.test(await this.screen());
    const shown = await poll(matches, Boolean, { timeoutMs: 30_000, intervalMs: 5 });
    await this.emulator.command("set throttle on");
    if (!shown) throw new Error(`Waited in vain for ${pattern}. The screen shows:\n${await this.screen()}`);
  }

  async type(line: string): Promise<void> {
    await this.emulator.command(tcl`type_via_keybuf ${`${line}\r`}`);
  }

  async run(line: string): Promise<void> {
    await this.type("CLS");
    await this.hurryToText(/^\s*A:?\\?>$/);
    await this.type(line);
    await this.hurryToText(/\S\s+A:?\\?>$/);
  }

  async reboot(): Promise<void> {
    await this.emulator.command("set power off; set power on");
    await this.hurryToText(PROMPT);
  }

  async drive(): Promise<string> {
    await rm(this.folder, { recursive: true });
    await mkdir(this.folder);
    // Reading makes openMSX write out the last sector that it was given.
    await this.emulator.command("catch {diskmanipulator dir hda}; catch {diskmanipulator dir hda1}");
    execFileSync("mcopy", ["-s", "-i", this.volume, "::*", this.folder]);
    return this.folder;
  }

  async stop(): Promise<void> {
    await this.cable.close();
    await this.emulator.close();
  }
}

/** Naming it at the start would replace the profile's own extensions. */
async function addExtension(emulator: OpenMsx, home: string, path: string): Promise<void> {
  await writeFile(join(home, "share", "extensions", "agent-device.xml"), await readFile(path));
  await emulator.command("ext agent-device");
}
