import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { guestProgram, hasTool, temporaryFolder } from "@retro/test-kit";
import { describe, expect, onTestFinished, test } from "vitest";
import { useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);

/** Assembles GAME.COM and GAME.MAP. `grown` goes in front of the routines. */
function build(folder: string, grown: string, second: string): string {
  const source = `[map symbols GAME.MAP]
    org 100h
    start: nop
      call plot
      call ${second}
      ret
    ${grown}
    plot: inc byte [lives]
      ret
    ${second}: ret
    lives: db 3`;
  writeFileSync(join(folder, "game.asm"), source);
  execFileSync("nasm", ["game.asm", "-o", "GAME.COM"], { cwd: folder });
  return join(folder, "GAME.COM");
}

describe.runIf(hasTool("nasm"))("after a rebuild", () => {
  test("breakpoints follow their names, or keep their place in the image", async () => {
    const folder = temporaryFolder(onTestFinished);
    const map = join(folder, "GAME.MAP");
    const program = build(folder, "", "fade");
    expect(await call("launch", { program })).toMatchObject({
      symbol: "start",
      symbols: { path: map, loaded: 4 },
    });
    await call("step");
    await call("breakpoint_set", { address: "cs:ip+3" });
    await call("breakpoint_set", { address: "plot", condition: "byte[lives] == 3" });
    await call("breakpoint_set", { address: "fade" });
    await call("breakpoint_set", { address: "ds:lives", kind: "write", log: "value" });
    expect(await call("symbols_load", { path: map })).toMatchObject({
      total: 4,
      breakpoints: { kept: [1, 2, 3, 4], moved: [], lost: [] },
    });
    await call("quit");

    build(folder, "times 16 nop", "dim");
    expect((await call("launch", { program, keep_breakpoints: true })).breakpoints).toMatchObject({
      kept: [1],
      moved: [
        { id: 2, name: "plot", from: { file_offset: "0x0008" }, to: { file_offset: "0x0018" } },
        { id: 4, name: "lives" },
      ],
      lost: [{ id: 3, reason: expect.stringContaining('"fade"') }],
    });
    expect(await call("continue")).toMatchObject({ ids: [2], symbol: "plot", file_offset: "0x0018" });
    writeFileSync(join(folder, "more.txt"), "fade image+1D");
    expect((await call("symbols_load", { path: join(folder, "more.txt") })).breakpoints).toMatchObject({
      moved: [{ id: 3 }],
      lost: [],
    });
    expect([(await call("continue")).ids, (await call("continue")).ids]).toEqual([[1], [3]]);
    expect(await call("continue")).toMatchObject({ state: "exited" });
    expect((await call("trace_read")).rows).toEqual([[4]]);

    utimesSync(map, 0, 0);
    expect(
      await call("launch", { program, keep_breakpoints: true, stop_on_entry: false, timeout: 30 }),
    ).toMatchObject({
      ids: [2],
      warnings: [expect.stringContaining("older than the program")],
      breakpoints: { kept: [1, 2, 4], lost: [{ id: 3 }] },
    });
  });
});

test("a level named like a symbol file is passed over, and an EXE's file offsets count its header", async () => {
  const folder = temporaryFolder(onTestFinished);
  const program = join(folder, "GAME.EXE");
  copyFileSync(guestProgram("FILES.EXE"), program);
  writeFileSync(join(folder, "GAME.MAP"), "wall 10\nfloor 20\n");
  writeFileSync(join(folder, "game.sym"), Buffer.of(1, 0, 2));
  const entry = await call("launch", { program });
  expect([entry.symbols, entry.warnings]).toEqual([undefined, undefined]);
  const bytes = readFileSync(program).subarray(Number(entry.file_offset)).toString("hex", 0, 3);
  expect(await call("memory_read", { address: "cs:ip", length: 3 })).toMatchObject({ data_hex: bytes });
  expect(await call("stack")).toMatchObject({ frames: [{ file_offset: entry.file_offset }] });
});
