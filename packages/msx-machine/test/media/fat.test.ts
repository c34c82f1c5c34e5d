import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { hostPathOf, imageOfFolder, readImageFiles, writeImageFile } from "@retro/msx-files";
import { tcl } from "@retro/openmsx-ctl";
import { hasTool, SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blankDisk } from "../../src/openmsx/media/blank-disk.js";
import { hasOpenMsx, newUser, put } from "../setup/bench.js";

const mtool = (name: string, image: string, ...args: string[]): string =>
  execFileSync(name, ["-i", image, ...args], { env: { ...process.env, MTOOLS_SKIP_CHECK: "1" } }).toString();
const saved = (image: Buffer): string => put(join(newUser().folder, "a.dsk"), image);

function formatted(kilobytes = 720): Buffer {
  const path = saved(Buffer.alloc(kilobytes * 1024));
  mtool("mformat", path, "-f", String(kilobytes));
  return readFileSync(path);
}

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = join(newUser().folder, "disk");
  for (const [name, data] of Object.entries(files)) put(join(folder, name), data);
  return folder;
}

const numbered = (prefix: string, count: number): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${100 + at}`, `file ${at}`]));

describe.runIf(hasTool("mcopy", "mtools"))("FAT images", () => {
  it("hold a folder's tree and dates as mtools reads them, and give back what mtools changed", async () => {
    const long = "0123456789".repeat(500);
    const folder = folderOf({ "Long folder/deep/my notes.text": long, empty: "", ...numbered("many/f", 70) });
    const modified = new Date(1987, 5, 15, 13, 45, 58);
    utimesSync(join(folder, "empty"), modified, modified);
    const { image, hostPaths, leftOut } = await imageOfFolder(folder, formatted());
    const path = saved(image);
    expect(leftOut).toEqual([]);
    expect(mtool("mtype", path, "::LONG_FOL/DEEP/../DEEP/MY_NOTES.TEX")).toBe(long);
    expect(mtool("mtype", path, "::MANY/F169")).toBe("file 69");
    expect(mtool("mdir", path, "::EMPTY")).toMatch(/1987-06-15 +13:45/);

    mtool("mdel", path, "::MANY/F100");
    mtool("mmd", path, "::LONG_FOL/NEW");
    mtool("mcopy", path, put(join(folder, "../save"), long), "::LONG_FOL/NEW/Saved.dat");
    const { files, folders, damaged } = await readImageFiles(readFileSync(path), path);
    expect(files.get("EMPTY")).toEqual({ data: Buffer.alloc(0), modified });
    expect(files.get("LONG_FOL/NEW/SAVED.DAT")?.data.toString()).toBe(long);
    expect([files.size, files.has("MANY/F100"), damaged]).toEqual([72, false, []]);
    expect(folders).toEqual(["MANY", "LONG_FOL", "LONG_FOL/DEEP", "LONG_FOL/NEW"]);
    expect(hostPathOf("LONG_FOL/DEEP/MY_NOTES.TEX", hostPaths)).toBe("Long folder/deep/my notes.text");
    expect(hostPathOf("LONG_FOL/NEW/SAVED.DAT", hostPaths)).toBe("Long folder/new/saved.dat");
  });

  it("name each file of the folder that is left out, and why", async () => {
    const folder = folderOf({
      "game.bas": "new",
      "game.bas~": "old",
      "big.bin": Buffer.alloc(800_000),
      ".git/config": "",
      "../secret": "mine",
    });
    const { leftOut, hostPaths } = await imageOfFolder(folder, formatted());
    expect([...hostPaths]).toEqual([["GAME.BAS", "game.bas"]]);
    expect(leftOut).toEqual([
      { path: ".git", reason: "is hidden" },
      { path: "big.bin", reason: "does not fit: it has 800000 bytes, and 730112 are free" },
      { path: "game.bas~", reason: "would be GAME.BAS, as game.bas is" },
    ]);
    expect((await imageOfFolder(folderOf(numbered("f", 113)), formatted())).leftOut).toEqual([
      { path: "f212", reason: "is past the 112 names that the root holds" },
    ]);
  });

  it.skipIf(process.platform === "win32")("follow only links that stay in the folder", async () => {
    const folder = folderOf({ a: "inside", "../secret": "mine" });
    const links = { b: "a", c: "../secret", d: "..", e: ".", f: "nowhere" };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
    const { leftOut, hostPaths } = await imageOfFolder(folder, formatted());
    expect([...hostPaths.keys()]).toEqual(["A", "B"]);
    expect(leftOut.map(({ path, reason }) => `${path} ${reason}`)).toEqual([
      "c is a link that leaves the folder",
      "d is a link that leaves the folder",
      "e is a link to a folder that holds it",
      "f cannot be read (ENOENT: no such file or directory)",
    ]);
  });

  it("give only whole files and safe paths, whatever the guest wrote over the tables", async () => {
    const { image } = await imageOfFolder(folderOf({ "a/b/c": "x".repeat(3000), d: "y" }), formatted());
    const tables = fc.constantFrom(0x200, 0xe00, 0x1c00).chain((at) => fc.integer({ min: at, max: at + 95 }));
    const writes = fc.array(fc.tuple(tables, fc.constantFrom(0, 2, 3, 0x10, 0x20, 0x2e, 0x2f, 0x5c, 0xff)));
    const damage = fc.asyncProperty(writes, async (bytes) => {
      const copy = Buffer.from(image);
      for (const [at, value] of bytes) copy[at] = value;
      const { files, folders } = await readImageFiles(copy, "disk");
      for (const path of [...files.keys(), ...folders]) expect(path).toMatch(/^[^./\\]+([./][^./\\]+)*$/);
    });
    await fc.assert(damage, { ...SEEDED, numRuns: 100 });
    const cut = await readImageFiles(image.subarray(0, 0x1c00 + 4 * 1024), "disk");
    expect([[...cut.files.keys()], cut.damaged]).toEqual([["D"], ["A/B/C"]]);
  });

  it.each([720, 360, 320, 180, 160])("take a file on %i KB without a parameter block", async (kilobytes) => {
    const whole = formatted(kilobytes);
    const path = saved(Buffer.from(whole).fill(0, 0, 512));
    await writeImageFile(path, "A.TXT", Buffer.from("x".repeat(3000)));
    const written = readFileSync(path);
    expect(written.subarray(0, 512)).toEqual(Buffer.alloc(512));
    whole.copy(written, 0, 0, 512);
    expect(mtool("mtype", saved(written), "::A.TXT")).toBe("x".repeat(3000));
  });

  it("stay gzipped, or a sector short, when a file is put in", async () => {
    const packed = saved(gzipSync(formatted()));
    await writeImageFile(packed, "A.TXT", Buffer.from("hello"));
    expect(mtool("mtype", saved(gunzipSync(readFileSync(packed))), "::A.TXT")).toBe("hello");

    const short = saved(formatted().subarray(0, -512));
    await expect(writeImageFile(short, "A", Buffer.alloc(713 * 1024))).rejects.toMatchObject({
      code: "disk-full",
    });
    await writeImageFile(short, "A", Buffer.alloc(712 * 1024, "x"));
    expect([readFileSync(short).length, mtool("mtype", short, "::A").length]).toEqual([
      1439 * 512,
      712 * 1024,
    ]);
  });
});

it.runIf(hasOpenMsx)(
  "gives a folder the names, dates and boot code of openMSX's own folder disk",
  async () => {
    const names = [
      "a b.c d",
      "longname1.text",
      "longname12.tex",
      "x.tar.gz",
      "noextension",
      "café.txt",
      "sub.dir/in",
    ];
    const folder = folderOf(Object.fromEntries(names.map((name) => [name, name])));
    mkdirSync(join(folder, "empty"));
    const { emulator, scratchFolder } = await newUser().start({ profile: "cbios" });
    const path = join(scratchFolder, "own.dsk");
    await emulator.command(tcl`virtual_drive ${folder}; diskmanipulator savedsk virtual_drive ${path}`);
    const own = readFileSync(path);
    const { image } = await imageOfFolder(folder, await blankDisk(emulator, scratchFolder));
    const [ours, theirs] = [await readImageFiles(image, "ours"), await readImageFiles(own, path)];
    expect(ours.files).toEqual(theirs.files);
    expect(ours.folders.sort()).toEqual(theirs.folders.sort());
    const [serialNumber, end] = [0x27, 0x2b];
    const boot = (disk: Buffer): Buffer =>
      Buffer.from(disk.subarray(0, 512)).fill(0, serialNumber, end).fill(0, 0x1c, 0x1e);
    expect(boot(image)).toEqual(boot(own));
  },
);
