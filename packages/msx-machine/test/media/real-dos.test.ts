// For people who have a DOS: set MSX_AI_DOS_HDD, and whatever else the dos profile needs.
// The disk must boot to an A> prompt in a text mode.
import { readFileSync } from "node:fs";
import { tcl } from "@retro/openmsx-ctl";
import { expect, it } from "vitest";
import { readSettings } from "../../src/guest/settings.js";
import { newUser, sha1 } from "../setup/bench.js";

/** Creates OPEN.TMP, writes one byte to it, prints "!" and hangs with the file open. */
const UNFINISHED_WRITE = Buffer.concat([
  Buffer.from("111e01af470e44cd05002101000e49cd05001e210e02cd050018fe000000", "hex"),
  Buffer.from("OPEN.TMP\0"),
]);

it.runIf(process.env.MSX_AI_DOS_HDD)(
  "a running DOS sees new files, and keeps them when it writes",
  async () => {
    const { managedHome, dosHardDisk } = readSettings();
    const variables = Object.entries(process.env).filter(([name]) => name.startsWith("MSX_AI_"));
    const paths = { MSX_AI_OPENMSX_HOME: managedHome, MSX_AI_DOS_HDD: dosHardDisk };
    const original = sha1(readFileSync(dosHardDisk));
    const session = await newUser({ ...Object.fromEntries(variables), ...paths }).boot({
      profile: "dos",
    });
    const { emulator } = session.link;
    const write = (name: string, data: string | Buffer): Promise<unknown> =>
      session.putFile({ name, data: Buffer.from(data) });
    const shows = (pattern: RegExp): Promise<void> =>
      expect.poll(() => emulator.command("get_screen").catch(() => "")).toMatch(pattern);
    const enter = async (line: string, pattern: RegExp): Promise<void> => {
      await emulator.command(tcl`type_via_keybuf ${`${line}\r`}`);
      await shows(pattern);
    };
    await emulator.command("set throttle off");
    await shows(/A:?\\?>\s*$/);

    for (const word of ["alpha", "beta", "gamma"]) {
      await write("NEW.TXT", `${word}\r\n`);
      await enter(`copy new.txt ${word}.txt`, new RegExp(`${word}.txt\\s[^>]*>\\s*$`));
    }
    await write("LAST.TXT", "omega\r\n");
    for (const [name, word] of [
      ["alpha", "alpha"],
      ["beta", "beta"],
      ["gamma", "gamma"],
      ["last", "omega"],
    ]) {
      await enter(`type ${name}.txt`, new RegExp(`\\n${word}\\s[^>]*>\\s*$`));
    }
    await write("HANG.COM", UNFINISHED_WRITE);
    await enter("hang", /!\s*$/);
    await expect(write("NEW.TXT", "x")).rejects.toMatchObject({ code: "disk-busy" });
    expect(sha1(readFileSync(dosHardDisk))).toBe(original);
  },
);
