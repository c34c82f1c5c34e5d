import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import {
  HostFile,
  KEPT_DAYS,
  KeptChanges,
  NamedStates,
  sha256,
  stateFolderOf,
  writeBackFile,
} from "../src/index.js";

let folder: string;
const at = (...names: string[]): string => join(folder, ...names);
const read = (...names: string[]): string => readFileSync(at(...names), "utf8");
const exists = { code: "exists" };

beforeEach(() => {
  folder = temporaryFolder(onTestFinished);
});

describe("HostFile", () => {
  it("replaces somebody else's file only with overwrite, even an empty one", async () => {
    writeFileSync(at("theirs"), "");
    await expect(HostFile.claim(at("theirs"))).rejects.toMatchObject(exists);
    await (await HostFile.claim(at("theirs"), true)).write("ours");
    expect(read("theirs")).toBe("ours");
  });

  it("replaces its own file by any of its names, until that is edited", async () => {
    await (await HostFile.claim(at("shot"))).write("one");
    symlinkSync("shot", at("link"));
    await (await HostFile.claim(at("link"))).write("two");
    const { atime, mtime } = statSync(at("shot"));
    writeFileSync(at("shot"), "TWO");
    utimesSync(at("shot"), atime, mtime);
    await expect(HostFile.claim(at("shot"))).rejects.toThrow("has changed since");
  });

  it("spares a file that appears during the work", async () => {
    const file = await HostFile.claim(at("late"));
    writeFileSync(at("late"), "theirs");
    writeFileSync(at("finished"), "ours");
    await expect(file.write("ours")).rejects.toMatchObject(exists);
    await expect(file.publish(at("finished"))).rejects.toMatchObject(exists);
    expect(read("late")).toBe("theirs");
  });

  it("refuses a folder, and a link that leads nowhere", async () => {
    symlinkSync("absent", at("link"));
    await expect(HostFile.claim(at("link"))).rejects.toMatchObject(exists);
    await expect(HostFile.claim(folder, true)).rejects.toMatchObject({ code: "not-a-file" });
  });
});

describe("writeBackFile", () => {
  const back = (name: string, common?: string) =>
    writeBackFile(
      at("game"),
      { path: at("game", name), content: "guest", common: common && sha256(common) },
      "dos",
    );

  beforeEach(() => {
    mkdirSync(at("game"));
    writeFileSync(at("game/SAVE"), "start");
  });

  it("replaces only the file that the guest started from", async () => {
    expect([await back("SAVE", "other"), await back("SAVE")]).toEqual([
      at("game/SAVE.dos1"),
      at("game/SAVE.dos1"),
    ]);
    expect(read("game/SAVE")).toBe("start");
    expect([await back("SAVE", "start"), await back("NEW/FILE")]).toEqual([
      at("game/SAVE"),
      at("game/NEW/FILE"),
    ]);
    expect(read("game/SAVE")).toBe("guest");
  });

  it("follows no link out of the folder", async () => {
    writeFileSync(at("outside"), "start");
    symlinkSync("../outside", at("game/FILE"));
    symlinkSync("..", at("game/UP"));
    symlinkSync("../absent", at("game/NOWHERE"));
    for (const name of ["FILE", "UP/outside", "UP/NEW/FILE", "NOWHERE"])
      expect(await back(name, "start")).toBeUndefined();
    expect([readdirSync(folder).sort(), read("outside")]).toEqual([["game", "outside"], "start"]);
  });
});

describe("KeptChanges", () => {
  const keep = (owner: string, content: string) =>
    new KeptChanges(folder, owner).keep([{ name: "DATA/SAVE", content }], { content });
  const age = (run: string, days: number): void => {
    const then = new Date(Date.now() - days * 86_400_000);
    utimesSync(`${run}.json`, then, then);
  };

  it("keeps each run apart, and finds an owner's last", async () => {
    expect(await new KeptChanges(folder, "/a/game").last()).toBeUndefined();
    expect(readdirSync(folder)).toEqual([]);
    const first = await keep("/a/game", "one");
    age(first, 1);
    const second = await keep("/a/game", "two");
    await keep("/b/game", "another's");
    expect(readFileSync(join(first, "DATA/SAVE"), "utf8")).toBe("one");
    expect(await new KeptChanges(folder, "/a/game").last()).toMatchObject({
      folder: second,
      names: ["DATA/SAVE"],
      facts: { content: "two" },
    });
  });

  it("removes runs past their time, but never an owner's last", async () => {
    const runs = [
      await keep("/a", "old"),
      await keep("/a", "recent"),
      await keep("/a", "last"),
      await keep("/b", "last"),
    ];
    for (const [index, days] of [KEPT_DAYS + 1, KEPT_DAYS - 1, 0, 400].entries()) age(runs[index], days);
    await keep("/c", "");
    expect(runs.map(existsSync)).toEqual([false, true, true, true]);
  });

  it("refuses a name that leaves the run's folder", async () => {
    await expect(new KeptChanges(folder, "/a").keep([{ name: "../x", content: "" }])).rejects.toMatchObject({
      code: "bad-path",
    });
  });
});

describe("NamedStates", () => {
  it("keeps one name apart for two programs, and says whose it is", async () => {
    const states = new NamedStates(folder);
    await states.save("/a/GAME.EXE", "quick", "a");
    await states.save("/b/OTHER.EXE", "quick", "b");
    const content = async (scope: object) => readFileSync((await states.find("QUICK", scope)).path, "utf8");
    expect([
      await content({ loaded: "/a/GAME.EXE" }),
      await content({ loaded: "/a/GAME.EXE", of: "other.exe" }),
    ]).toEqual(["a", "b"]);
    await expect(content({})).rejects.toThrow("Give program");
    await expect(content({ loaded: "/c/GAME.EXE" })).rejects.toThrow(
      'belongs to "/a/GAME.EXE", "/b/OTHER.EXE"',
    );
  });

  it.each(["Level 1", "../up", "CON", "é/è", "100%"])(
    "lists %j as it was given, and replaces it in any case",
    async (name) => {
      const states = new NamedStates(folder);
      await states.save("/a", name, "old");
      await states.save("/a", name.toUpperCase(), "newer");
      expect(await states.list()).toMatchObject([{ name, program: "/a", bytes: 5 }]);
    },
  );
});

it("a variable moves the state folder, and may start with a tilde", () => {
  expect(stateFolderOf("dos-mcp", { HOME: folder, DOS_MCP_STATE_DIR: "~/state" })).toBe(at("state"));
});
