import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { hex } from "@retro/core";
import { noise } from "@retro/test-kit";
import { afterEach, describe, expect, test } from "vitest";
import { startAgent } from "../src/index.js";
import { hasOpenMsx } from "./helpers.js";
import { TransferRig } from "./transfer-rig.js";

const PLENTY = 10_000_000;

describe.skipIf(!hasOpenMsx)("files through MSXAI.COM on an 8251", () => {
  const install = "MSXAI /DRIVER:8251";
  const rig = new TransferRig(() => startAgent({ form: "com", driver: "8251", mode: "resident" }));
  afterEach(() => expect(rig.leftovers()).toEqual([]));

  async function resetMsx(): Promise<void> {
    await rig.msx.reboot();
    expect(await rig.msx.run(install)).toBe(0);
  }

  describe("on a good line", () => {
    test.each([0, 2027])("%i bytes go there and back, with progress", async (size) => {
      const data = rig.make("host", `Résumé ${size}.bin`, size);
      const seen: number[] = [];
      const sent = await rig.put(
        `Résumé ${size}.bin`,
        { msx_path: `a:/s${size}.bin` },
        { onProgress: ({ progress }) => seen.push(progress) },
      );
      const facts = { size, crc32: hex(crc32(data), 8).toLowerCase(), encoding: "raw", resumed_from: 0 };
      expect(sent).toMatchObject({ ...facts, msx_path: `A:\\S${size}.BIN` });
      expect(seen.at(-1)).toBe(size);
      rig.expectFile("msx", `S${size}.BIN`, data);
      expect(await rig.get(`new folder/${size}`, { msx_path: sent.msx_path })).toMatchObject(facts);
      rig.expectFile("host", `new folder/${size}`, data);
    });

    test("runs are packed, and a folder gets the local name", async () => {
      const data = Buffer.concat([Buffer.alloc(9000), noise(700, "runs"), Buffer.alloc(9000, 0xff)]);
      rig.make("host", "runs.sc2", data);
      mkdirSync(rig.path("msx", "PICS"));
      const before = rig.carried;
      expect(await rig.put("runs.sc2", { msx_path: "pics/" })).toMatchObject({ encoding: "packbits" });
      expect(rig.carried - before).toBeLessThan(data.length / 3);
      rig.expectFile("msx", "PICS/RUNS.SC2", data);
      expect(readdirSync(rig.path("msx", "PICS"))).toEqual(["RUNS.SC2"]);
    });

    test("an existing target is reported before any data moves, and replaced when asked", async () => {
      const theirs = rig.make("msx", "BOTH.BIN", 100);
      const ours = rig.make("host", "BOTH.BIN", 2000);
      const before = rig.carried;
      await expect(rig.get("BOTH.BIN")).rejects.toThrow("already exists");
      expect(rig.carried).toBe(before);
      const sent = rig.msx.cable.carried.toMsx;
      await expect(rig.put("BOTH.BIN")).rejects.toThrow("already exists");
      expect(rig.msx.cable.carried.toMsx - sent).toBeLessThan(ours.length);
      rig.expectFile("msx", "BOTH.BIN", theirs);

      await rig.put("BOTH.BIN", { overwrite: true });
      rig.expectFile("msx", "BOTH.BIN", ours);
      // Windows makes links to files only in Developer Mode.
      if (process.platform === "win32") return;
      rig.make("host", "real.bin", 5);
      symlinkSync("real.bin", rig.path("host", "link.bin"));
      await rig.get("link.bin", { msx_path: "BOTH.BIN", overwrite: true });
      rig.expectFile("host", "real.bin", ours);
    });

    test("files are listed and deleted", async () => {
      mkdirSync(rig.path("msx", "WORK/SUB"), { recursive: true });
      rig.make("msx", "WORK/OLD.TXT", 70_000);
      expect((await rig.host.agent("file_list", { msx_path: "work" })).entries).toMatchObject([
        { name: "OLD.TXT", size: 70_000, directory: false },
        { name: "SUB", directory: true },
      ]);
      await rig.host.agent("file_delete", { msx_path: "work/old.txt" });
      expect(readdirSync(rig.path("msx", "WORK"))).toEqual(["SUB"]);
      expect(await rig.host.agent("file_list", { msx_path: "work/*.txt" })).toEqual({ entries: [] });
    });

    test("looking for the prompt does not damage it while the last worker is still printing", async () => {
      for (let call = 0; call < 8; call++) await expect(rig.get("NONE.BIN")).rejects.toThrow("no such file");
    });

    test("a refusal names its cause", async () => {
      rig.make("host", "SOME.BIN", 10);
      await expect(rig.put("SOME.BIN", { msx_path: "NOWHERE\\A" })).rejects.toThrow("no such folder");
      const before = rig.carried;
      await expect(rig.put("SOME.BIN", { msx_path: "longfilename.bin" })).rejects.toThrow(
        "1 to 8 characters",
      );
      await expect(rig.host.agent("file_delete", { msx_path: "*.*" })).rejects.toThrow("wildcards");
      await expect(rig.get("", { msx_path: "A", overwrite: true })).rejects.toThrow("is a folder");
      await expect(rig.get("SOME.BIN/x", { msx_path: "A" })).rejects.toThrow("Could not write");
      expect(rig.carried).toBe(before);
    });
  });

  describe("with faults", () => {
    test.each(["put", "get"] as const)(
      "a %s survives corrupted, dropped and repeated bytes",
      async (direction) => {
        const name = `N${direction.toUpperCase()}.BIN`;
        const [from, to, way] =
          direction === "put" ? (["host", "msx", "toMsx"] as const) : (["msx", "host", "toHost"] as const);
        const data = rig.make(from, name, 8000);
        const { cable } = rig.msx;
        const faults = async (): Promise<void> => {
          await cable.disturb(way, "corrupt", 1800);
          await cable.disturb(way, "drop", 2500);
          await cable.disturb(way, "repeat", 2500);
          await cable.disturb(way === "toMsx" ? "toHost" : "toMsx", "corrupt", 8);
        };
        await Promise.all([rig[direction](name), faults()]);
        rig.expectFile(to, name, data);
      },
    );

    test("a PUT goes on after the link is cut mid-frame", async () => {
      const data = rig.make("host", "CUT.BIN", 6000);
      void rig.msx.cable.disturb("toMsx", "cut", 5500);
      await expect(rig.put("CUT.BIN")).rejects.toThrow("msx_agent_connect");
      expect(rig.has("msx", "CUT.BIN")).toBe(false);
      await rig.connect();
      expect(await rig.put("CUT.BIN")).toMatchObject({ resumed_from: 4052 });
      rig.expectFile("msx", "CUT.BIN", data);
    });

    test("a full disk keeps the old file, and the PUT resumes once there is room", async () => {
      const old = rig.make("msx", "FULL.BIN", 50);
      const data = rig.make("host", "FULL.BIN", 17_500);
      await rig.msx.dos.setFreeBytes(17_000);
      await expect(rig.put("FULL.BIN", { overwrite: true })).rejects.toThrow("the disk is full");
      rig.expectFile("msx", "FULL.BIN", old);
      await rig.msx.dos.setFreeBytes(PLENTY);
      expect((await rig.put("FULL.BIN", { overwrite: true })).resumed_from).toBeGreaterThan(14_000);
      rig.expectFile("msx", "FULL.BIN", data);
    });

    test("a cancelled PUT frees the MSX, and starts again if the file has changed", async () => {
      rig.make("host", "STOP.BIN", 30_000);
      await rig.interrupt("put", "STOP.BIN", 2000, (cancel) => cancel());
      await expect.poll(() => rig.msx.screen()).toMatch(/stopped\.\s+A:\\>$/);
      expect(rig.has("msx", "STOP.BIN")).toBe(false);
      const changed = rig.make("host", "STOP.BIN", 300);
      expect(await rig.put("STOP.BIN")).toMatchObject({ resumed_from: 0 });
      rig.expectFile("msx", "STOP.BIN", changed);
    });

    test("after the server is killed in a GET, another file can be sent and the GET resumed", async () => {
      const data = rig.make("msx", "KILL.BIN", 20_000);
      await rig.interrupt("get", "KILL.BIN", 10_000, () => rig.replaceServer());
      expect(rig.has("host", "KILL.BIN")).toBe(false);
      const other = rig.make("host", "OTHER.BIN", 10);
      await rig.put("OTHER.BIN");
      rig.expectFile("msx", "OTHER.BIN", other);
      expect((await rig.get("KILL.BIN")).resumed_from).toBeGreaterThan(8000);
      rig.expectFile("host", "KILL.BIN", data);
    });

    test("a file that appears during a GET is kept, and so is the download", async () => {
      const data = rig.make("msx", "RACE.BIN", 6000);
      const appear = (): Buffer => rig.make("host", "RACE.BIN", Buffer.from("mine"));
      expect(await rig.interrupt("get", "RACE.BIN", 0, appear)).toContain("already exists");
      rig.expectFile("host", "RACE.BIN", Buffer.from("mine"));
      expect(await rig.get("RACE.BIN", { overwrite: true })).toMatchObject({ resumed_from: data.length });
      rig.expectFile("host", "RACE.BIN", data);
    });

    test("a GET starts again if the file has changed on the MSX", async () => {
      rig.make("msx", "NEW.BIN", 3000);
      await rig.interrupt("get", "NEW.BIN", 0, () => rig.make("host", "NEW.BIN", 1));
      const changed = rig.make("msx", "NEW.BIN", noise(3000, "changed"));
      expect(await rig.get("NEW.BIN", { overwrite: true })).toMatchObject({ resumed_from: 0 });
      rig.expectFile("host", "NEW.BIN", changed);
    });

    test("a journal of another version is refused, a damaged one ignored, and a missed end replayed", async () => {
      const data = rig.make("host", "LOG.BIN", 5000);
      await rig.interrupt("put", "LOG.BIN", 0, (cancel) => cancel());
      await expect.poll(() => rig.msx.screen()).toMatch(/stopped\.\s+A:\\>$/);
      const [path, journal] = rig.journal();

      writeFileSync(path, journal.replace('"version":1', '"version":2'));
      await expect(rig.put("LOG.BIN")).rejects.toThrow("has version 2");
      expect(await rig.put("LOG.BIN", { resume: false })).toMatchObject({ resumed_from: 0 });
      writeFileSync(path, journal.slice(0, 40));
      await expect(rig.put("LOG.BIN")).rejects.toThrow("already exists");
      writeFileSync(path, journal.replace('"moving"', '"closing"'));
      expect(await rig.put("LOG.BIN")).toMatchObject({ resumed_from: data.length });
      rig.expectFile("msx", "LOG.BIN", data);
    });

    test("a PUT resumes from the disk after the MSX is reset", async () => {
      const data = rig.make("host", "RESET.BIN", 26_000);
      expect(await rig.interrupt("put", "RESET.BIN", 18_000, resetMsx)).toContain("Was the MSX reset?");
      expect(rig.has("msx", "RESET.BIN")).toBe(false);
      expect((await rig.put("RESET.BIN")).resumed_from).toBeGreaterThan(14_000);
      rig.expectFile("msx", "RESET.BIN", data);
    });
  });
});
