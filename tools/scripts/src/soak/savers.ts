import { readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { u16 } from "@retro/core";
import { FLOPPY_EXTENSION, guestProgram, labelsOf } from "@retro/test-kit";
import { type Call, check, PATIENT } from "./mix.js";
import type { Saver } from "./originals.js";

const NOTES: [string, Buffer] = ["NOTES.TXT", Buffer.from("The guest never opens this.")];

const SAVE_LOOP = Buffer.of(
  ...[0x89, 0x36, 0x00, 0x02], // again: MOV [0200h],SI
  ...[0xb4, 0x3c, 0x31, 0xc9, 0xba, 0x1e, 0x01, 0xcd, 0x21], // create the file that is named at 011Eh
  ...[0x93, 0xb4, 0x40, 0xb1, 0x02, 0xba, 0x00, 0x02, 0xcd, 0x21], // write the word at 0200h
  ...[0xb4, 0x3e, 0xcd, 0x21], // close it
  ...[0x90, 0xeb, 0xe2], // saved: NOP; JMP again
  ...Buffer.from("SAVE.DAT\0"),
);
const SAVED = "image+1B";

export function dosSaver(call: Call, folder: string): Saver {
  return {
    originals: new Map([["SAVER.COM", SAVE_LOOP], ["SAVE.DAT", u16(0)], NOTES]),
    saveFile: "SAVE.DAT",
    markIn: (content) => (content.length === 2 ? content.readUInt16LE() : undefined),
    async start(write_back) {
      await call("launch", { program: join(folder, "SAVER.COM"), write_back });
      return Number((await call("status")).pid);
    },
    end: () => call("quit"),
    async save(mark) {
      const finish = async (): Promise<void> =>
        check("The stop", (await call("continue", { until: SAVED, ...PATIENT })).image, "image+001B");
      // A step back leaves a save half done.
      if (!["image+0000", "image+001B"].includes(String((await call("status")).image))) await finish();
      await call("register_write", { values: { si: mark } });
      await finish();
    },
    stepBack: (count) => call("step_back", { count }),
    saveState: () => call("state_save", { name: "soak" }),
    loadState: () => call("state_load", { name: "soak" }),
  };
}

const SECTOR = 512;
const WRITE_FIRST_SECTOR = "010001";

/** `hardware` is a folder for the floppy controller's files. */
export async function msxSaver(folder: string, hardware: string): Promise<(call: Call) => Saver> {
  const extension = join(hardware, "fdc.xml");
  await mkdir(hardware);
  await writeFile(extension, FLOPPY_EXTENSION);
  await writeFile(join(hardware, "fdc.rom"), Buffer.alloc(0x4000, 0xff));
  const at = labelsOf("SAVER.ROM");
  const originals = new Map([
    ["saver.rom", readFileSync(guestProgram("SAVER.ROM"))],
    ["save.dsk", Buffer.alloc(1440 * SECTOR)],
    NOTES,
  ]);
  return (call) => {
    const runTo = (label: string): ReturnType<Call> =>
      call("msx_local_debug", { action: "continue", until: at(label), ...PATIENT });
    const write = (label: string, data_hex: string): Promise<unknown> =>
      call("msx_local_memory_write", { address: at(label), data_hex });
    return {
      originals,
      saveFile: "save.dsk",
      markIn(content) {
        const whole =
          content.length === 1440 * SECTOR &&
          Buffer.alloc(SECTOR, content.subarray(0, 2)).equals(content.subarray(0, SECTOR));
        return whole ? content.readUInt16LE() : undefined;
      },
      async start(write_back) {
        const [cartridge, disk] = [join(folder, "saver.rom"), join(folder, "save.dsk")];
        const machine = { machine: "C-BIOS_MSX1", extensions: [extension], cartridge, disk, write_back };
        return Number((await call("msx_local_boot", machine)).pid);
      },
      end: () => call("msx_local_shutdown"),
      async save(mark) {
        await runTo("idle");
        await write("buffer", Buffer.alloc(SECTOR, u16(mark)).toString("hex"));
        await write("command", WRITE_FIRST_SECTOR);
        check("The stop", (await runTo("finished")).reason, "breakpoint");
      },
      stepBack: (count) => call("msx_local_debug", { action: "step_back", count }),
      saveState: () => call("msx_local_state", { action: "save", name: "soak" }),
      loadState: () => call("msx_local_state", { action: "load", name: "soak" }),
    };
  };
}
