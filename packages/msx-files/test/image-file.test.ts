import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { SEEDED, temporaryFolder } from "@retro/test-kit";
import Zip from "adm-zip";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { readApplication } from "../src/application.js";
import { readImage } from "../src/image-file.js";

const ROM = Buffer.alloc(0x2000, "AB\x10\x40", "latin1");
function saved(name: string, data: Buffer): string {
  const path = join(temporaryFolder(onTestFinished), name);
  writeFileSync(path, data);
  return path;
}

function zipOf(members: Record<string, Buffer | string>): Buffer {
  const zip = new Zip(undefined, { noSort: true });
  for (const [name, data] of Object.entries(members)) zip.addFile(name, Buffer.from(data));
  return zip.toBuffer();
}

describe("a packed image", () => {
  it.each([
    ["game.rom.gz", gzipSync(ROM)],
    ["game.rom", gzipSync(ROM)],
    ["a.zip", zipOf({ "README.TXT": "hello", "cover.bin.png": "x", "Jeu é/game.ROM": ROM })],
    ["a.zip", zipOf({ "__MACOSX/._game.rom": "fork", "game.rom": ROM })],
    ["a.zip", zipOf({ "read.me": "hello", game: ROM })],
  ])("is the same application as the bare one: %s, case %#", async (name, file) => {
    expect(await readApplication(saved(name, file))).toEqual(await readApplication(saved("game.rom", ROM)));
  });

  it.each([
    ["ambiguous-archive", /2 files.*a\.rom, b\.mx1/, zipOf({ "a.rom": ROM, "b.mx1": ROM, "c.txt": "" })],
    ["bad-archive", /holds no cartridge/, zipOf({ "readme.txt": "hello" })],
    ["bad-archive", /cannot be unpacked/, gzipSync(ROM).subarray(0, 30)],
    ["too-large", /8 MB/, gzipSync(Buffer.alloc(9 << 20))],
    ["too-large", /8 MB/, zipOf({ "a.rom": Buffer.alloc(9 << 20) })],
  ])("is refused with %s: %s", async (code, message, file) => {
    const refusal = { code, message: expect.stringMatching(message) };
    await expect(readImage(saved("a.zip", file), "cartridge")).rejects.toMatchObject(refusal);
  });

  it("never gives other bytes when it is damaged", async () => {
    const clean = zipOf({ "game.rom": ROM });
    const path = saved("a.zip", clean);
    const damage = fc.asyncProperty(fc.nat(clean.length - 5), fc.nat(255), async (at, value) => {
      writeFileSync(path, Buffer.from(clean).fill(value, at + 4, at + 5));
      const outcome = await readImage(path, "cartridge").then(
        ({ data }) => data.equals(ROM),
        (error) => error.code,
      );
      expect([true, "bad-archive", "too-large"]).toContain(outcome);
    });
    await fc.assert(damage, { ...SEEDED, numRuns: 300 });
  });

  it("keeps a zip's other members when it is packed again", async () => {
    const { pack } = await readImage(saved("a.zip", zipOf({ "z.txt": "hello", "a.dsk": "old" })), "disk");
    const members = new Zip(pack(Buffer.from("new")), { noSort: true }).getEntries();
    expect(members.map((member) => `${member.name} ${member.getData()}`)).toEqual([
      "z.txt hello",
      "a.dsk new",
    ]);
  });
});
