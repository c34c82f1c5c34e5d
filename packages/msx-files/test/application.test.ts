import { createHash } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SEEDED, temporaryFolder } from "@retro/test-kit";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { type ApplicationFormat, readApplication } from "../src/application.js";

const outside = temporaryFolder(afterAll);
const folder = join(outside, "app");
mkdirSync(join(folder, "data"), { recursive: true });
writeFileSync(join(outside, "other.bin"), "x");
writeFileSync(join(folder, "data", "tiles.bin"), "AB");
// Windows makes a junction without Developer Mode.
symlinkSync(outside, join(folder, "link"), "junction");

const bytes = (digits: string) => Buffer.from(digits, "hex");
function read(name: string, data: Uint8Array | string, format?: ApplicationFormat) {
  writeFileSync(join(folder, name), data);
  return readApplication(join(folder, name), format);
}

describe("binaries", () => {
  it("puts a COM file at 0100h, even if it starts like a BLOAD file", async () => {
    const data = bytes("fe00000000000000");
    expect(await read("GAME.Com", data)).toEqual({
      format: "com",
      name: "GAME",
      segments: [{ space: "ram", address: 0x100, data }],
      entry: { mode: "run", address: 0x100 },
      requires: [],
    });
  });

  it("drops a BLOAD file's padding, and sends a screen dump to VRAM", async () => {
    expect(await read("a.bin", bytes("fe00c001c001c000c91a1a"))).toMatchObject({
      segments: [{ space: "ram", address: 0xc000, data: bytes("00c9") }],
      entry: { mode: "run", address: 0xc001 },
    });
    expect(await read("A.SC5", bytes("fe001000100010aa"))).toMatchObject({
      segments: [{ space: "vram", address: 0x1000, data: bytes("aa") }],
      entry: undefined,
    });
  });

  it.each([
    ["a.bin", bytes("fe00c002c000c000"), /promises 3 bytes.*1 follow/],
    ["a.bin", bytes("fe01c000c000c000"), /backwards/],
    ["a.bin", bytes("c9"), /no BLOAD header.*manifest/],
    ["a.bin", Buffer.concat([Buffer.alloc(0x4000, 0xfe), Buffer.from("AB".repeat(8))]), /bload or flat-rom/],
    ["a.com", Buffer.alloc(0xff01), /past FFFFh/],
    ["a.com", "", /empty/],
    ["a.rom", Buffer.alloc(0x4000), /no cartridge header/],
    ["a.DSK", bytes("eb"), /disk or tape/],
  ])("refuses bad file %#", (name, data, message) => expect(read(name, data)).rejects.toThrow(message));

  it("obeys a format that is given", async () => {
    expect((await read("a.rom", bytes("c9"), "com")).format).toBe("com");
  });
});

describe("cartridges", () => {
  function rom(kilobytes: number, header: number, init: number, basicText = 0) {
    const image = Buffer.alloc(kilobytes * 1024);
    image.write("AB", header);
    image.writeUInt16LE(init, header + 2);
    image.writeUInt16LE(basicText, header + 8);
    return image;
  }

  it.each([
    [8, 0, 0x4010, 0x4000],
    [16, 0, 0x8010, 0x8000],
    [16, 0, 0x0010, 0],
    [32, 0, 0x8010, 0x4000],
    [32, 0x4000, 0x4010, 0],
    [48, 0x4000, 0x4010, 0],
    [64, 0x4000, 0x4010, 0],
    [64, 0, 0x4010, undefined],
    [128, 0, 0x4010, undefined],
  ])("places %i KB with the header at %i and init %i", async (kilobytes, header, init, base) => {
    const application = await read("game", rom(kilobytes, header, init));
    expect(application.rom).toEqual({ size: kilobytes * 1024, init });
    expect(application.segments.map(({ address }) => address)).toEqual(base === undefined ? [] : [base]);
  });

  it("places a BASIC cartridge by its text, and leaves one that switches banks to the emulator", async () => {
    expect(await read("a.rom", rom(16, 0, 0, 0x8010))).toMatchObject({
      segments: [{ address: 0x8000 }],
      entry: undefined,
      rom: { init: undefined, basicText: 0x8010 },
    });
    const banked = rom(48, 0, 0x4010).fill(bytes("320070"), 16, 28);
    expect((await read("a.rom", banked)).segments).toEqual([]);
  });
});

describe("manifests", () => {
  const segment = { space: "ram", address: "0x8000", hex: "c9" };
  const manifest = (changes: object) =>
    read(
      "a.MSXAPP",
      `\uFEFF${JSON.stringify({ format: "msx-ai-app-v1", name: "demo", segments: [segment], ...changes })}`,
    );
  const only = (changes: object) => ({ segments: [{ space: "ram", address: 0, ...changes }] });

  it("reads every kind of payload", async () => {
    const sha256 = createHash("sha256").update("AB").digest("hex").toUpperCase();
    const payloads = [
      { data_hex: "41 42" },
      { base64: "QU\nI=" },
      { file: "data\\tiles.bin", sha256 },
      { fill: { value: "0x41", length: 2 } },
      { fill: 0, length: "2" },
    ];
    const application = await manifest({
      segments: [
        segment,
        ...payloads.map((data, index) => ({ space: "VRAM", address: 0x1fff6 + 2 * index, ...data })),
      ],
      entry: { mode: "call", address: "&H8000" },
      requires: ["vram"],
      mapper: { type: "ascii8" },
      metadata: { anything: [1] },
    });
    expect(application.segments.map(({ data }) => data.toString("hex")).join()).toBe(
      "c9,4142,4142,4142,4141,0000",
    );
    expect(application).toMatchObject({
      name: "demo",
      entry: { mode: "call", address: 0x8000 },
      requires: ["vram"],
      mapper: { type: "ascii8" },
    });
    expect((await manifest({ entry: "none" })).entry).toBeUndefined();
  });

  it.each([
    [{ format: "v2" }, /\$\.format: expected "msx-ai-app-v1"/],
    [{ entyr: 1 }, /\$\.entyr: unknown key/],
    [{ segments: [] }, /at least one/],
    [{ segments: [segment, segment] }, /segments\[1\]: .*overlaps \$\.segments\[0\]/],
    [{ entry: { mode: "run" } }, /\$\.entry\.address: expected/],
    [only({ address: 0xffff, hex: "0000" }), /past the 64 KB of RAM/],
    [only({ space: "vram", address: 1, fill: 0, length: 0x20000 }), /past the 128 KB of VRAM/],
    [only({ address: "0100", hex: "00" }), /\[0\]\.address/],
    [only({ hex: "00", fill: 0 }), /exactly one.*hex and fill/],
    [only({ hex: "0g" }), /\[0\]\.hex: "0g" is not hex/],
    [only({ base64: "Q!" }), /not base64/],
    [only({ hex: "00", length: 2 }), /\.length: the data has 1/],
    [only({ fill: { value: 0, length: 1e12 } }), /fill\.length/],
    [only({ hex: "00", sha256: "00" }), /sha256: does not match/],
    [only({ file: "none.bin" }), /\.file: .*does not exist/],
    [only({ file: "../other.bin" }), /outside/],
    [only({ file: "link/other.bin" }), /outside/],
    [only({ file: join(outside, "other.bin") }), /outside/],
  ])("refuses mistake %#", (changes, message) => expect(manifest(changes)).rejects.toThrow(message));

  it("gives the line of broken JSON", async () => {
    await expect(read("a.json", '{\n"name": "a",\n}')).rejects.toThrow(/not JSON.*line 3/);
  });

  it("takes or cleanly refuses any value in any place", async () => {
    const key = fc.constantFrom(
      ..."segments entry requires mapper name space address hex file fill".split(" "),
    );
    await fc.assert(
      fc.asyncProperty(key, fc.jsonValue(), fc.boolean(), async (name, value, inSegment) => {
        const changes = inSegment ? only({ [name]: value }) : { [name]: value };
        const outcome = await manifest(changes).then(
          ({ format }) => format,
          ({ code }) => code,
        );
        expect(["manifest", "bad-application"]).toContain(outcome);
      }),
      SEEDED,
    );
  });
});
