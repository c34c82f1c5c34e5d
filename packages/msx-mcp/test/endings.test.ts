import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { describe, expect, onTestFinished, test } from "vitest";
import { imageInDrive, initials, newProject, readSram, writeSector, writeSram } from "./support/saver.js";
import { hasOpenMsx, type Msx, startMsx, useMsx } from "./support/server.js";

async function serverIn(folder: string): Promise<Msx> {
  const msx = await startMsx(folder);
  onTestFinished(() => msx.client.close());
  return msx;
}

function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
}

describe.runIf(hasOpenMsx)("a guest's writes", () => {
  test("outlast the client's going, SIGTERM, SIGKILL and the emulator's death", async () => {
    const folder = temporaryFolder(onTestFinished);
    const { machine, disk } = newProject(folder);
    const storedSram = (): number | undefined => {
      const root = join(folder, ".local/state/msx-mcp/sram/v1");
      return readFileSync(join(root, readdirSync(root)[0] ?? "", "SRAM"))[0];
    };
    let msx = await serverIn(folder);
    const goOn = async (sector: number, expected: string): Promise<number> => {
      const { pid } = await msx.call("boot", { ...machine, restore_changes: true });
      expect([initials(await imageInDrive(msx)), await readSram(msx)]).toEqual([
        expected,
        sector - 1 || 0xff,
      ]);
      await writeSector(msx, sector, "A");
      await writeSram(msx, sector);
      return pid;
    };
    const end = async (signal: NodeJS.Signals): Promise<void> => {
      process.kill(msx.client.pid, signal);
      await expect.poll(() => isGone(msx.client.pid)).toBe(true);
      msx = await serverIn(folder);
    };

    await goOn(1, ".........");
    await msx.client.close();
    msx = await serverIn(folder);
    await goOn(2, ".A.......");
    await end("SIGTERM");
    await goOn(3, ".AA......");
    await expect.poll(storedSram).toBe(3);
    await writeSector(msx, 7, "K");
    await end("SIGKILL");
    const emulator = await goOn(4, ".AAA...K.");
    await expect.poll(storedSram).toBe(4);
    await writeSector(msx, 6, "D");
    process.kill(emulator, "SIGKILL");
    await expect.poll(async () => (await msx.call("status")).changed_files).toEqual(["save.dsk"]);
    expect(initials(join((await msx.call("shutdown")).kept_in, "save.dsk"))).toBe(".AAAA.DK.");
    expect(initials(disk)).toBe(".........");
  });

  test("to an attached openMSX outlast the server that gave it the disk", async () => {
    const folder = temporaryFolder(onTestFinished);
    const { machine, disk } = newProject(folder);
    const [owner, first] = await Promise.all([serverIn(folder), serverIn(folder)]);
    const { socket_path } = await owner.call("boot", { ...machine, disk: undefined });
    await first.call("attach", { socket_path });
    await first.call("media", { device: "diska", path: disk });
    await writeSector(first, 1, "A");
    const detached = await first.call("shutdown");
    expect(detached).toMatchObject({ detached: true, changed_files: ["save.dsk"] });

    expect(await writeSector(owner, 2, "B")).toBe(0);
    expect((await first.call("attach", { socket_path })).media.diska).toBe(disk);
    expect(initials(join((await first.call("shutdown")).kept_in, "save.dsk"))).toBe(".AB......");

    await writeSector(owner, 3, "C");
    await owner.call("shutdown");
    const { warnings } = await first.call("boot", { ...machine, restore_changes: true });
    expect(warnings[0]).toContain("What an earlier machine wrote");
    expect([initials(await imageInDrive(first)), initials(disk)]).toEqual([".ABC.....", "........."]);
  });
});

describe.runIf(hasOpenMsx)("shutdown", () => {
  const msx = useMsx();
  const timeout = 600;

  test.each([
    ["debug", { action: "continue", timeout }],
    ["debug", { action: "frames", count: 1_000_000, timeout }],
    ["debug", { action: "step", count: 1_000_000, timeout }],
    ["debug", { action: "step_out", timeout }],
    ["debug", { action: "step_back", count: 1_000_000, timeout }],
    ["wait_for", { text: "never", timeout }],
    ["type", { text: "x".repeat(60_000) }],
    ["asm_load", { source: "loop: jr loop", address: "C800", execute: "call", timeout }],
  ])("cuts short %s, case %#", async (tool, args) => {
    await msx.boot(tool === "type" ? "EDITOR.ROM" : "SAVER.ROM", { machine: "C-BIOS_MSX1" });
    const waiting = expect(msx.call(tool, args)).rejects.toThrow("cut short by msx_local_shutdown");
    expect(await msx.call("shutdown")).toEqual({ ended: true });
    await waiting;
  });
});
