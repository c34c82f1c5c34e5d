import { readFile, utimes, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { RetroError } from "@retro/core";
import { temporaryFolder } from "@retro/test-kit";
import { expect, onTestFinished, test } from "vitest";
import { loadSymbolsBeside } from "../src/index.js";
import { fakeMachine, locationOf } from "./fake.js";

test("a name is found as C spells it, and never names another module's bytes", () => {
  const { symbols } = fakeMachine({ names: { _main: 0xf0, draw_: 0x110 } });
  expect([symbols.find("MAIN")?.name, symbols.find("draw")?.address]).toEqual(["_main", 0x110]);
  expect([0xff, 0x100, 0x112, 0x212].map((address) => symbols.nearest(locationOf(address), 0x1000))).toEqual([
    { name: "_main", offset: 15 },
    undefined,
    { name: "draw_", offset: 2 },
    undefined,
  ]);
  for (const slip of ["mai", "mian"])
    expect(symbols.unknown(slip, "").message).toContain("Did you mean _main?");
});

test.each([
  [{ "game.MAP": "good", "game.sym": "good" }, "game.MAP", undefined],
  [{ "game.map": "old", "Game.exe.sym": "good" }, "Game.exe.sym", undefined],
  [{ "game.map": "old" }, "game.map", "older than the program"],
  [{ "game.map": "bad", "game.sym": "good" }, "game.sym", undefined],
  [{ "game.map": "bad" }, undefined, "not loaded. No map."],
  [{ "game.map": "a level" }, undefined, undefined],
  [{ "other.map": "good" }, undefined, undefined],
])("beside GAME.EXE, of %j it loads %s", async (files, loaded, warning) => {
  const folder = temporaryFolder(onTestFinished);
  for (const [name, content] of Object.entries({ "GAME.EXE": "", ...files })) {
    await writeFile(join(folder, name), content);
    await utimes(join(folder, name), 0, content === "old" ? 1000 : 2000);
  }
  const found = await loadSymbolsBeside(join(folder, "GAME.EXE"), [".map", ".sym"], async (path) => {
    const content = await readFile(path, "utf8");
    if (content === "a level") return undefined;
    if (content === "bad") throw new RetroError("bad-symbol-file", "caller", "No map.");
    return {};
  });
  expect([found.symbols && basename(found.symbols.path), found.warning]).toEqual([
    loaded,
    warning && expect.stringContaining(warning),
  ]);
});
