import { mkdirSync, rmSync, statSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { startServer } from "@retro/test-kit/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { Clerk, contentsOf } from "./support/clerk.js";
import { FORK } from "./support/emulators.js";
import { SERVER, useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);
/** Only Linux tells which files the fork has open. */
const BACKENDS = FORK && process.platform === "linux" ? ["embedded", "dosbox-x"] : ["embedded"];

describe.each(BACKENDS)("on %s", (backend) => {
  test("changes are kept and named, and a chain of restored runs loses none", async () => {
    const files = { "old.dat": "old", "game.cfg": "first", "same.txt": "same" };
    const clerk = new Clerk(client, backend, files);
    await clerk.launch();
    await clerk.save("SAVE.DAT", "level9");
    await clerk.save("GAME.CFG", "guest's");
    await clerk.save("SAME.TXT", "same");
    const ended = await clerk.exit();
    expect(ended).toMatchObject({ changed_files: ["GAME.CFG", "SAVE.DAT"] });
    expect(contentsOf(ended.kept_in)).toEqual({ "GAME.CFG": "guest's", "SAVE.DAT": "level9" });

    expect(await clerk.launch({ restore_changes: true })).toMatchObject({ kept_in: ended.kept_in });
    await call("file_put", { dos_path: "IN\\PUT.DAT", local_path: clerk.at("old.dat") });
    const { changed_files, kept_in } = await call("quit");
    expect(changed_files).toEqual(["GAME.CFG", "IN\\PUT.DAT", "SAVE.DAT"]);
    expect(contentsOf(clerk.folder)).toEqual(files);

    writeFileSync(clerk.at("game.cfg"), "rebuilt");
    const { warnings } = await clerk.launch({ restore_changes: true, write_back: true });
    expect(warnings).toContain(
      `GAME.CFG: changed on the host since, so drive C has the host's. The guest's are in ${kept_in}.`,
    );
    expect([await clerk.read("GAME.CFG"), await clerk.read("SAVE.DAT")]).toEqual(["rebuilt", "level9"]);
    await call("quit");
    expect(contentsOf(clerk.folder)).toEqual({
      ...files,
      "game.cfg": "rebuilt",
      "SAVE.DAT": "level9",
      "IN/PUT.DAT": "old",
    });
  });

  test("a file that was open when the emulator died replaces no finished one", async () => {
    const clerk = new Clerk(client, backend);
    await clerk.launch({ write_back: true });
    await clerk.save("SAVE.DAT", "level9");
    const bx = await clerk.begin("SAVE.DAT", "le");
    // The fork holds up to 4 KB of an open file back until it is committed.
    if (backend === "dosbox-x") await clerk.dos({ ax: 0x6800, bx });
    process.kill(Number((await call("status")).pid), "SIGKILL");
    const { kept_in } = await call("quit");
    expect(contentsOf(clerk.folder)).toEqual({ "SAVE.DAT": "level9" });
    expect(contentsOf(kept_in)).toEqual({ "SAVE.DAT": "level9", "SAVE.DAT.unfinished": "le" });
  });

  test("going back takes no file back, a new save counts, and a half-written one replaces nothing", async () => {
    const clerk = new Clerk(client, backend, { "notes.txt": "old", "save.dat": "mine", "hi.dat": "whole" });
    const path = join(temporaryFolder(onTestFinished), "start.state");
    await clerk.launch();
    await clerk.dos({ ax: 0x3e00, bx: (await clerk.dos({ ax: 0x3d02 }, "NOTES.TXT")).ax });
    await call("state_save", { name: "start", path });
    writeFileSync(clerk.at("notes.txt"), "edited");

    await clerk.launch({ write_back: true });
    await clerk.save("ONE.DAT", "one");
    await clerk.save("SAVE.DAT", "level9");
    await call("state_load", { name: "start", path });
    await clerk.save("SAVE.DAT", "level2");
    await clerk.begin("SAVE.DAT", "lev");
    await clerk.begin("HI.DAT", "w");
    const ended = await call("quit");
    expect(ended).toMatchObject({
      changed_files: ["HI.DAT", "ONE.DAT", "SAVE.DAT"],
      written_back: [clerk.at("ONE.DAT"), clerk.at("save.dat")],
      note: expect.stringContaining("perhaps incomplete: HI.DAT, SAVE.DAT"),
    });
    expect(contentsOf(clerk.folder)).toEqual({
      "notes.txt": "edited",
      "save.dat": "level2",
      "hi.dat": "whole",
      "ONE.DAT": "one",
    });
    expect(contentsOf(ended.kept_in)).toEqual({
      "HI.DAT": "w",
      "ONE.DAT": "one",
      "SAVE.DAT": "level2",
      "SAVE.DAT.unfinished": "lev",
    });

    const { warnings } = await clerk.launch({ restore_changes: true });
    expect(warnings).toContainEqual(expect.stringMatching(/^HI.DAT, SAVE.DAT: still being written/));
    expect([await clerk.read("HI.DAT"), await clerk.read("SAVE.DAT")]).toEqual(["whole", "level2"]);
  });
});

const embedded = (files?: Record<string, string>): Clerk => new Clerk(client, "embedded", files);

test("stepping back from the exit into a save leaves the finished file, also without the originals", async () => {
  const clerk = embedded({ "data.txt": "data" });
  await clerk.launch({ write_back: true });
  rmSync(clerk.at("data.txt"));
  writeFileSync(clerk.at("CLERK.COM"), "");
  await clerk.save("SAVE.DAT", "level9");
  await clerk.exit();
  while ((await clerk.read("SAVE.DAT")) !== "") await call("step_back");
  expect(await clerk.read("DATA.TXT")).toBe("data");
  const { kept_in } = await call("quit");
  expect([contentsOf(clerk.folder), contentsOf(kept_in)]).toEqual(Array(2).fill({ "SAVE.DAT": "level9" }));
});

test.skipIf(process.platform === "win32")(
  "write_back follows no link out of the folder, and keeps what it cannot write",
  async () => {
    const [clerk, outside] = [embedded(), embedded({ "SAVE.DAT": "private", "NOTES.TXT": "private" })];
    symlinkSync(outside.at("SAVE.DAT"), clerk.at("SAVE.DAT"));
    symlinkSync(outside.folder, clerk.at("SAVES"));
    mkdirSync(clerk.at(".git"));
    await clerk.launch({ write_back: true });
    await clerk.save("SAVE.DAT", "guest");
    for (const folder of ["SAVES", ".GIT"]) {
      await clerk.dos({ ax: 0x3900 }, folder);
      await clerk.save(`${folder}\\NOTES.TXT`, "guest");
    }
    const { kept_in, written_back, note } = await clerk.exit();
    expect([written_back, contentsOf(clerk.folder)]).toEqual([[], {}]);
    expect(note).toContain("Not written back: .GIT, .GIT\\NOTES.TXT, SAVE.DAT, SAVES, SAVES\\NOTES.TXT.");
    expect(contentsOf(outside.folder)).toEqual({ "SAVE.DAT": "private", "NOTES.TXT": "private" });
    expect(contentsOf(kept_in)).toEqual({
      "SAVE.DAT": "guest",
      "SAVES/NOTES.TXT": "guest",
      ".GIT/NOTES.TXT": "guest",
    });
  },
);

test("deletions, renames and folders are restored, and a run of temporary files does not hide them", async () => {
  const files = { "old/a.txt": "a", "b.txt": "b", swap: "file" };
  const clerk = embedded(files);
  await clerk.launch();
  await clerk.dos({ ax: 0x4100 }, "B.TXT");
  await clerk.dos({ ax: 0x5600 }, "OLD", "NEW");
  await clerk.dos({ ax: 0x3900 }, "EMPTY");
  await clerk.save("SWAP", "changed");
  await clerk.dos({ ax: 0x4100 }, "SWAP");
  await clerk.dos({ ax: 0x3900 }, "SWAP");
  await clerk.save("SWAP\\C.TXT", "c");
  await clerk.save("SLOT.SAV", "first");
  await clerk.dos({ ax: 0x4100 }, "SLOT.SAV");
  await clerk.begin("SLOT.SAV", "se");
  expect(await clerk.launch()).toMatchObject({
    changed_files: ["NEW\\A.TXT", "SLOT.SAV", "SWAP\\C.TXT"],
    deleted_files: ["B.TXT", "OLD", "OLD\\A.TXT"],
  });
  await clerk.save("TEMP.$$$", "scratch");
  await clerk.dos({ ax: 0x4100 }, "TEMP.$$$");
  expect(await call("quit")).toEqual({ ended: true });

  await clerk.launch({ restore_changes: true });
  await expect(clerk.read("B.TXT")).rejects.toThrow(
    "The drive has CLERK.COM, NEW\\A.TXT, SLOT.SAV, SWAP\\C.TXT.",
  );
  expect(await clerk.read("SLOT.SAV")).toBe("first");
  expect(await clerk.dos({ ax: 0x4300 }, "EMPTY")).toMatchObject({ failed: false, cx: 0x10 });
  expect(await clerk.dos({ ax: 0x4300 }, "OLD")).toMatchObject({ failed: true });
  expect(contentsOf(clerk.folder)).toEqual(files);
});

test("dates, attributes and accents pass through states, kept files and write_back", async () => {
  const clerk = embedded({ "año.txt": "año" });
  const [hostDate, guestDate] = [new Date(1993, 11, 10, 12, 30), new Date(1995, 1, 1, 1, 2, 4)];
  utimesSync(clerk.at("año.txt"), hostDate, hostDate);
  const dateOf = async (name: string): Promise<number[]> => {
    const { ax: bx } = await clerk.dos({ ax: 0x3d00 }, name);
    const { cx, dx } = await clerk.dos({ ax: 0x5700, bx });
    await clerk.dos({ ax: 0x3e00, bx });
    return [dx, cx];
  };
  const expectAsSet = async (): Promise<void> => {
    expect(await dateOf("CAFÉ.TXT")).toEqual([0x1e41, 0x0842]);
    expect(await clerk.dos({ ax: 0x4300 }, "café.txt")).toMatchObject({ cx: 0x03 });
    for (const ax of [0x3d01, 0x3c00, 0x4100])
      expect(await clerk.dos({ ax }, "CAFÉ.TXT")).toMatchObject({ failed: true, ax: 5 });
    expect(await clerk.dos({ ax: 0x4e00 }, "C*.TXT")).toMatchObject({ failed: true });
    await clerk.dos({ ax: 0x4e00, cx: 2 }, "C*.TXT");
    const { data_hex } = await call("memory_read", { address: "DS:95", length: 18 });
    expect(data_hex).toMatch(/^034208411e03000000434146902e54585400$/i);
  };
  await clerk.launch();
  expect(await dateOf("AÑO.TXT")).toEqual([0x1b8a, 0x63c0]);
  const bx = await clerk.begin("café.txt", "ab");
  await clerk.dos({ ax: 0x5701, bx, cx: 0x0842, dx: 0x1e41 });
  await clerk.dos({ ax: 0x4000, bx, cx: 1 }, "c");
  await clerk.dos({ ax: 0x3e00, bx });
  await clerk.dos({ ax: 0x4301, cx: 0x03 }, "CAFÉ.TXT");
  await call("state_save", { name: "set" });
  await call("state_load", { name: "set" });
  await expectAsSet();

  await clerk.launch({ restore_changes: true, write_back: true });
  await expectAsSet();
  await call("quit");
  const { mtime, mode } = statSync(clerk.at("CAFÉ.TXT"));
  expect([mtime, mode & 0o200]).toEqual([guestDate, 0]);
  await clerk.launch();
  expect(await clerk.dos({ ax: 0x4300 }, "CAFÉ.TXT")).toMatchObject({ cx: 0x21 });
});

test("the disk is full at 256 MB, however far a program seeks, and says how much is free", async () => {
  const clerk = embedded({ "big.dat": "" });
  truncateSync(clerk.at("big.dat"), 256 * 2 ** 20 - 4 - 20_000);
  await clerk.launch();
  const freeBytes = async (): Promise<number> => {
    const { ax, bx, cx } = await clerk.dos({ ax: 0x3600, dx: 0 });
    return ax * bx * cx;
  };
  expect(await freeBytes()).toBe(16_384);
  const bx = await clerk.begin("LOG.DAT", "x");
  const write = async (cx: number): Promise<number> => (await clerk.dos({ ax: 0x4000, bx, cx, dx: 0 })).ax;
  expect([await write(19_990), await write(100), await write(1), await freeBytes()]).toEqual([
    19_990, 9, 0, 0,
  ]);
  await clerk.dos({ ax: 0x4200, bx, cx: 0x7000, dx: 0 });
  expect([await write(1), await write(0)]).toEqual([0, 0]);
  expect(await clerk.dos({ ax: 0x4202, bx, dx: 0 })).toMatchObject({ ax: 20_000, dx: 0 });
  await expect(call("file_put", { dos_path: "MORE", local_path: clerk.at("CLERK.COM") })).rejects.toThrow(
    "does not fit",
  );
  await clerk.dos({ ax: 0x3e00, bx });
  await clerk.dos({ ax: 0x4100 }, "LOG.DAT");
  expect(await freeBytes()).toBe(16_384);
});

test.skipIf(process.platform === "win32")(
  "files outlive a killed emulator, a failed launch and a killed server",
  async () => {
    const state = temporaryFolder(onTestFinished);
    const own = await startServer(SERVER, {
      env: { DOSBOX_MCP_STATE_DIR: state, DOSBOX_X_BIN: join(state, "missing") },
    });
    onTestFinished(() => own.close());
    const clerk = new Clerk(own, "embedded");
    await clerk.launch({ write_back: true });
    await clerk.save("ONE.DAT", "one");
    process.kill(Number((await own.call("status")).pid), "SIGKILL");
    await expect(own.call("step")).rejects.toThrow(`It changed ONE.DAT, kept in ${state}`);
    expect(contentsOf(clerk.folder)).toEqual({ "ONE.DAT": "one" });

    await clerk.launch();
    await clerk.save("TWO.DAT", "two");
    await expect(clerk.launch({ backend: "dosbox-x" })).rejects.toThrow(
      `It changed TWO.DAT, kept in ${state}`,
    );

    // The file is closed while no call is waiting, and the program runs on.
    await clerk.launch();
    const bx = await clerk.begin("THREE.DAT", "three");
    const waitThenClose = "b400cd16b43ecd21ebfe";
    await own.call("memory_write", { address: "CS:300", data_hex: waitThenClose });
    await own.call("register_write", { values: { ip: 0x300, bx } });
    await own.call("continue", { timeout: 0 });
    await own.call("send_keys", { text: "x" });
    await expect
      .poll(() => Object.values(contentsOf(state)).join())
      .toMatch(/"whole": \{\s*"name": "THREE.DAT"/);
    process.kill(own.pid, "SIGKILL");
    clerk.client = await startServer(SERVER, { env: { DOSBOX_MCP_STATE_DIR: state } });
    onTestFinished(() => clerk.client.close());
    expect((await clerk.launch({ restore_changes: true })).warnings).toBeUndefined();
    expect(await clerk.read("THREE.DAT")).toBe("three");
  },
);

test.runIf(BACKENDS.includes("dosbox-x"))("a program that outgrows the fork's drive is paused", async () => {
  const clerk = new Clerk(client, "dosbox-x");
  await clerk.launch();
  const bx = await clerk.begin("LOG.DAT", "x");
  await clerk.dos({ ax: 0x4200, bx, cx: 0x1000, dx: 0 });
  const writeAndSpin = "b440cd21ebfe";
  await call("memory_write", { address: "CS:300", data_hex: writeAndSpin });
  await call("register_write", { values: { ip: 0x300, bx, cx: 0x4000 } });
  expect(await call("continue", { timeout: 55 })).toMatchObject({
    reason: "pause",
    note: expect.stringContaining("drive C is over its size"),
  });
  // Emptied, so that there is little to keep.
  await clerk.begin("LOG.DAT", "x");
});

test("where nothing can be kept, the exit says so and the first quit leaves the machine", async () => {
  const clerk = embedded({ "not-a-folder": "" });
  clerk.client = await startServer(SERVER, { env: { DOSBOX_MCP_STATE_DIR: clerk.at("not-a-folder") } });
  onTestFinished(() => clerk.client.close());
  await clerk.launch();
  await clerk.save("SAVE.DAT", "level9");
  expect(await clerk.exit()).toMatchObject({ note: expect.stringContaining("could not be kept") });
  await expect(clerk.client.call("quit")).rejects.toThrow("The machine is still there");
  expect(await clerk.read("SAVE.DAT")).toBe("level9");
  expect(await clerk.client.call("quit")).toMatchObject({ ended: true, changed_files: ["SAVE.DAT"] });
});
