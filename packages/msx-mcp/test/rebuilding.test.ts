import { mkdtempSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { put } from "./support/saver.js";
import { hasAssembler, hasOpenMsx, type Result, useMsx } from "./support/server.js";

describe.runIf(hasOpenMsx)("editing, building and running again", () => {
  const msx = useMsx();
  let folder: string;
  const set = (address: string): Promise<Result> => msx.call("breakpoint", { action: "set", address });
  const labelAtPc = async (): Promise<string> => (await msx.call("cpu_snapshot")).next[0].label;
  beforeEach(() => {
    folder = mkdtempSync(join(msx.folder, "gäme "));
  });

  /** A cartridge whose NOPs lead to an endless jump at `at`, with these names for that. */
  function build(name: string, at: number, labels: string[], symbols = `${name}.SYM`): string {
    const rom = Buffer.alloc(0x4000);
    rom.write("41421040", "hex");
    rom.write("18fe", at - 0x4000, "hex");
    const lines = labels.map((label) => `${label}: equ $${at.toString(16)}\n`);
    if (labels.length > 0) put(join(folder, symbols), lines.join(""));
    return put(join(folder, `${name}.rom`), rom);
  }

  test("breakpoints follow their names into a new build, and back into a state of the old", async () => {
    const cartridge = build("game", 0x4020, ["play", "old"]);
    expect((await msx.call("boot", { cartridge })).symbols).toMatchObject({
      path: join(folder, "game.SYM"),
      loaded: 2,
    });
    for (const address of ["play", "old", "0x7000"]) await set(address);
    await msx.call("state", { action: "save" });
    await msx.call("shutdown");
    build("game", 0x4030, ["play"]);
    expect(await msx.call("boot", { cartridge, keep_breakpoints: true })).toMatchObject({
      breakpoints: {
        kept: [3],
        moved: [{ id: 1, name: "play", from: { address: "4020" }, to: { address: "4030" } }],
        lost: [{ id: 2, name: "old" }],
      },
      stop: { ids: [1], address: "4030", symbol: "play" },
    });
    expect(await msx.call("state", { action: "load" })).toMatchObject({
      address: "4020",
      symbol: "play",
      breakpoints: { kept: [2, 3], moved: [{ id: 1 }] },
    });
    expect((await msx.call("boot", { cartridge })).breakpoints).toBeUndefined();
    expect((await msx.call("breakpoint", { action: "list" })).breakpoints).toEqual([]);
  });

  test("kept breakpoints wait for the cartridge, and one on its entry fires", async () => {
    const cartridge = build("game", 0x4020, ["play"]);
    await msx.call("boot", { cartridge, stop_on_entry: true });
    // The BIOS tests this byte, and prints its banner.
    await msx.call("breakpoint", { action: "set", address: "C008", kind: "write" });
    await msx.call("breakpoint", { action: "set", address: "CHPUT", log: ["a"] });
    await set("play+1");
    await set("play");
    const again = { cartridge, keep_breakpoints: true };
    expect((await msx.call("boot", { ...again, stop_on_entry: true })).stop.reason).toBe("entry");
    expect((await msx.debug("continue")).ids).toEqual([4]);
    await set("4010");
    expect((await msx.call("breakpoint", { action: "list" })).breakpoints).toMatchObject([
      { hits: 0 },
      { hits: 0 },
      { symbol: "play+1" },
      {},
      {},
    ]);
    expect((await msx.call("boot", again)).stop).toMatchObject({ ids: [5], address: "4010" });
    expect((await msx.call("app_load", { path: cartridge })).stop.ids).toEqual([5]);
  });

  test("loading a new build's symbols says that the machine still has the old build", async () => {
    await msx.call("boot", { cartridge: build("game", 0x4020, ["play"]) });
    const load = (): Promise<Result> => msx.call("symbols_load", { path: join(folder, "game.SYM") });
    expect((await load()).note).toBeUndefined();
    build("game", 0x4030, ["play"]);
    expect((await load()).note).toMatch(/game.rom has changed/);
  });

  test("a file from elsewhere stays with its program, and is read again", async () => {
    await msx.call("shutdown");
    const cartridge = build("game", 0x4020, ["play"], "out/labels.txt");
    const path = join(folder, "out/labels.txt");
    await msx.call("symbols_load", { path });
    await msx.call("boot", { cartridge });
    expect(await labelAtPc()).toBe("play");
    await set("play");
    expect(await msx.call("app_load", { path: build("other", 0x4020, []) })).toMatchObject({
      warnings: [expect.stringContaining("no longer apply")],
      breakpoints: { lost: [{ id: 1 }] },
    });
    expect(await labelAtPc()).toBeUndefined();
    build("game", 0x4040, ["play"], "out/labels.txt");
    utimesSync(path, 1, 1);
    expect(await msx.call("media", { device: "carta", path: cartridge })).toMatchObject({
      symbols: { path },
      warnings: [expect.stringContaining("older than the program")],
      breakpoints: { moved: [{ id: 1, to: { address: "4040" } }] },
    });
    rmSync(path);
    expect((await msx.call("media", { device: "carta", path: cartridge })).breakpoints.kept).toEqual([1]);
  });

  test("a loaded file has the symbols beside it before it starts", async () => {
    await msx.boot();
    const path = put(join(folder, "ret.bin"), Buffer.from("fe00900190009000c9", "hex"));
    put(join(folder, "ret.sym"), "leave: equ $9000\n");
    await msx.call("app_load", { path, execute: "none" });
    await set("leave");
    put(join(folder, "ret.noi"), "DEF leave 0x9001\n");
    expect(await msx.call("app_load", { path, execute: "call" })).toMatchObject({
      symbols: { path: join(folder, "ret.noi") },
      stop: { ids: [1], address: "9001" },
    });
  });

  test.runIf(hasAssembler)("so has assembled code, whose labels go with the machine", async () => {
    await msx.boot();
    const load = (source: string): Promise<Result> =>
      msx.call("asm_load", { source, address: "9000", execute: "call" });
    await load("leave: ret");
    await set("leave");
    expect(await load(" nop\nleave: ret")).toMatchObject({
      breakpoints: { moved: [{ id: 1 }] },
      stop: { ids: [1], address: "9001" },
    });
    await msx.call("media", { device: "carta", path: build("game", 0x4020, []) });
    await expect(set("leave")).rejects.toThrow("unknown-symbol");
  });
});
