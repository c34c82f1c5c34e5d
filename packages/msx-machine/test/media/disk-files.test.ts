import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { dosText, readImageFile, writeImageFile } from "@retro/msx-files";
import { tcl } from "@retro/openmsx-ctl";
import { hasTool, SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { FileToPut, WrittenDiskFile } from "../../src/openmsx/media/drives.js";
import type { LocalSession } from "../../src/openmsx/session.js";
import { hasOpenMsx, newDiskUser, newUser, put, sha1 } from "../setup/bench.js";

const hasMtools = hasTool("mcopy", "mtools");
const mtool = (name: string, image: string, ...args: string[]): Buffer =>
  execFileSync(name, ["-i", image, ...args], { env: { ...process.env, MTOOLS_SKIP_CHECK: "1" } });

function writer(session: LocalSession) {
  return (name: string, data: string | Buffer, where: Partial<FileToPut> = {}): Promise<WrittenDiskFile> =>
    session.putFile({ name, data: Buffer.from(data), ...where });
}

/** A file as openMSX's own FAT code reads it through the drive. */
async function exported({ link, settings }: LocalSession, drive: string, name: string): Promise<string> {
  await link.emulator.command(tcl`diskmanipulator export ${drive} ${settings.userRoot}`);
  return readFileSync(join(settings.userRoot, name), "latin1");
}

it.each([
  ["", "\x1a"],
  ["a", "a\r\n\x1a"],
  ["\uFEFFa\r\n\nb\rc\n", "a\r\n\r\nb\r\nc\r\n\x1a"],
  ["a\r\n\x1a", "a\r\n\x1a"],
])("makes DOS text of %j", (content, expected) => {
  expect(dosText(content, (line) => Buffer.from(line)).toString()).toBe(expected);
});

describe.runIf(hasMtools)("FAT images", () => {
  it.each([720, 16_384])("agree with mtools after random writes to %i sectors", async (sectors) => {
    const image = put(join(newUser().folder, "a.dsk"), Buffer.alloc(sectors * 512));
    mtool("mformat", image, "-T", String(sectors), "-h", "2", "-s", "8", "-c", "2", "-v", "A");
    const writes = fc.sample(fc.tuple(fc.constantFrom("A", "B.C", "LONGNAME.EXT"), fc.nat(90_000)), {
      ...SEEDED,
      numRuns: 25,
    });
    const files = new Map<string, Buffer>();
    for (const [name, size] of writes) {
      const data = Buffer.alloc(size, `${size} ${name}`);
      expect(await writeImageFile(image, name, data)).toBe(files.has(name));
      files.set(name, data);
    }
    for (const [name, data] of files) expect(sha1(mtool("mcopy", image, `::${name}`, "-"))).toBe(sha1(data));
    mtool("mmd", image, "::DIR");
    await expect(writeImageFile(image, "DIR", Buffer.of(1))).rejects.toMatchObject({ code: "not-a-file" });
  });

  it("refuse or survive a damaged boot sector", async () => {
    const image = put(join(newUser().folder, "a.dsk"), Buffer.alloc(720 * 512));
    mtool("mformat", image, "-f", "360");
    const clean = readFileSync(image);
    const damage = fc.asyncProperty(fc.integer({ min: 11, max: 35 }), fc.nat(255), async (at, value) => {
      put(image, Buffer.from(clean).fill(value, at, at + 1));
      const code = await writeImageFile(image, "A", Buffer.of(1)).catch((error) => error.code);
      expect([false, "not-a-dos-disk", "disk-full"]).toContain(code);
      expect(readFileSync(image).length).toBe(clean.length);
    });
    await fc.assert(damage, { ...SEEDED, numRuns: 100 });
  });
});

describe.runIf(hasOpenMsx)("putFile", () => {
  it("writes and replaces on drive A, and a refusal leaves the disk as it was", async () => {
    const session = await newDiskUser().boot({ profile: "disk" });
    const write = writer(session);
    const { path, ...first } = await write("hello.bas", "one");
    expect(first).toEqual({ name: "HELLO.BAS", bytes: 3, device: "diska", replaced: false });
    expect(await write("Hello.Bas", "second", { image: path })).toMatchObject({
      device: "diska",
      replaced: true,
    });
    expect(await exported(session, "diska", "hello.bas")).toBe("second");
    // Replacing may use the room of the file that it replaces.
    for (const fill of "ab") await write("BIG", Buffer.alloc(600_000, fill));

    const before = sha1(readFileSync(path));
    await expect(write("HELLO.BAS", Buffer.alloc(200_000))).rejects.toMatchObject({ code: "disk-full" });
    for (const name of ["", "toolongname", "a.text", "../a", "a:b", "a b", "ß", "con.txt"]) {
      await expect(write(name, "x")).rejects.toMatchObject({ code: "bad-path" });
    }
    await expect(write("A", "x", { device: "DISKB" })).rejects.toMatchObject({ code: "no-disk" });
    chmodSync(path, 0o444);
    await expect(write("HELLO.BAS", "x")).rejects.toMatchObject({ code: "write-protected" });
    expect(sha1(readFileSync(path))).toBe(before);
    expect(await session.link.emulator.command("expr {!!$pause}")).toBe("0");
  });

  it("writes to a folder that openMSX itself has in a drive only what the MSX can then see", async () => {
    const { folder, boot } = newDiskUser();
    const session = await boot({ profile: "disk" });
    const [write, path] = [writer(session), join(folder, "disk")];
    put(join(path, "read.me"), "old");
    await session.link.emulator.command(tcl`diska insert ${path}`);
    expect(await write("READ.ME", "new")).toMatchObject({ path, replaced: true });
    for (const name of ["READ.ME", "OTHER"]) {
      await expect(write(name, Buffer.alloc(800_000, 1))).rejects.toMatchObject({ code: "disk-full" });
    }
    expect(readdirSync(path)).toEqual(["read.me"]);
    expect(await exported(session, "diska", "read.me")).toBe("new");
  });

  it("writes to host images and folders on a machine without a drive", async () => {
    const { folder, boot } = newUser();
    const session = await boot();
    const [write, image] = [writer(session), join(folder, "new [1]", "work.DSK")];
    await expect(write("A", "x")).rejects.toMatchObject({ code: "no-such-device" });
    await expect(write("A", Buffer.alloc(800_000), { image })).rejects.toMatchObject({ code: "disk-full" });
    expect(existsSync(image)).toBe(false);
    expect(await write("a", "x", { image })).toEqual({ name: "A", bytes: 1, path: image, replaced: false });
    await session.link.emulator.command(tcl`virtual_drive ${image}`);
    expect(await exported(session, "virtual_drive", "a")).toBe("x");
    for (let count = 1; count < 112; count++) await writeImageFile(image, `F${count}`, Buffer.of());
    await expect(write("LAST", "", { image })).rejects.toThrow(/root directory/);

    mkdirSync(join(folder, "out"));
    await write("b.txt", "y", { image: join(folder, "out") });
    expect(readFileSync(join(folder, "out/B.TXT"), "utf8")).toBe("y");
    const other = put(join(folder, "notes.txt"), "not a disk");
    await expect(write("A", "x", { image: other })).rejects.toMatchObject({ code: "not-a-dos-disk" });
  });

  it("writes to the first partition of a copy of the user's hard disk", async () => {
    const { settings, start, boot } = newDiskUser();
    const { emulator } = await start({ profile: "cbios" });
    await emulator.command(tcl`diskmanipulator create ${settings.dosHardDisk} 1M 1M`);
    const session = await boot({ profile: "dos" });
    for (const text of ["one", "second"]) {
      expect(await writer(session)("a.txt", text)).toMatchObject({ device: "hda" });
      expect(await exported(session, "hda1", "a.txt")).toBe(text);
    }
    expect(await readImageFile(settings.dosHardDisk, "A.TXT")).toBeUndefined();
  });
});
