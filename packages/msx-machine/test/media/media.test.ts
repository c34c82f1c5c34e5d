import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { hasOpenMsx, newDiskUser, put } from "../setup/bench.js";

const ROM = Buffer.concat([Buffer.from("AB\x10\x40"), Buffer.alloc(0x8000 - 4)]);
const TAPE = Buffer.from(`1fa6debacc137d74${"ea".repeat(10)}414243444546`, "hex");
const MEDIA = { carta: ROM, diskb: Buffer.alloc(720 * 1024), cassette: TAPE };

describe.runIf(hasOpenMsx)("changeMedia", () => {
  it("inserts, inserts again and ejects files with any name", async () => {
    const { folder, boot } = newDiskUser();
    const session = await boot({ profile: "disk" });
    for (const [device, data] of Object.entries(MEDIA)) {
      for (const name of [
        "eject",
        "-ips",
        "game (1)",
        "game (1)",
        '[exit] $x {"<&\\ é日本',
        "eject",
        "eject",
      ]) {
        const path = put(join(folder, device, name), data);
        expect(await session.changeMedia({ device: device.toUpperCase(), path })).toMatchObject({
          device,
          path,
        });
        expect(await session.drives.list()).toMatchObject({ [device]: path });
      }
      expect(await session.changeMedia({ device })).toEqual({ device, path: null });
    }
    expect(await session.changeMedia({ device: "diskb", path: join(folder, "cassette") })).toHaveProperty(
      "note",
    );
  });

  it("explains each refusal and keeps the old medium", async () => {
    const { folder, boot } = newDiskUser();
    const session = await boot({ profile: "disk" });
    const path = put(join(folder, "game.rom"), ROM);
    const junk = put(join(folder, "junk"), "junk");
    const broken = put(join(folder, "broken.gz"), Buffer.from("1f8b08000000000000ffffffff", "hex"));
    const inserted = await session.changeMedia({ device: "carta", path, mapper: "konami scc" });
    expect(inserted).toEqual({ device: "carta", path, mapper: "KonamiSCC" });
    await session.changeMedia({ device: "cassette", path: put(join(folder, "a.cas"), TAPE) });
    const before = await session.drives.list();
    for (const [change, message] of [
      [{ device: "hda", path }, /has carta, cartb, cassette, diska, diskb\./],
      [{ device: "carta", path, mapper: "asci16" }, /Try ASCII16,/],
      [{ device: "carta", path: join(folder, "absent") }, /does not exist/],
      [{ device: "carta", path: folder }, /takes a file/],
      [{ device: "carta", path: put(join(folder, "empty"), "") }, /is empty/],
      [{ device: "carta", path: broken }, /cannot be unpacked/],
      [{ device: "cartb", path }, /holds the extension floppy/],
      [{ device: "cassette", path: junk }, /refused/],
      [{ device: "diska", path: broken }, /cannot be unpacked/],
      [{ device: "diska", path, mapper: "ASCII8" }, /only when a cartridge/],
    ] as const) {
      await expect(session.changeMedia(change)).rejects.toThrow(message);
      expect(await session.drives.list()).toEqual(before);
    }
    expect(await session.link.emulator.command("debug list")).toContain("SCC");
  });

  it("changes a hard disk only while the power is off", async () => {
    const { folder, boot } = newDiskUser();
    const path = put(join(folder, "system.dsk"), Buffer.alloc(1 << 20));
    const session = await boot({ profile: "dos" });
    await session.link.emulator.command("set power off");
    expect(await session.changeMedia({ device: "hda", path })).toEqual({ device: "hda", path });
    await expect(session.changeMedia({ device: "hda" })).rejects.toThrow(/cannot be ejected/);
    await session.link.emulator.command("set power on");
    await expect(session.changeMedia({ device: "hda", path })).rejects.toMatchObject({
      code: "powered-on",
    });
  });
});
