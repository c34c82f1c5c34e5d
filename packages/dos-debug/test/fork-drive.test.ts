// The fork's drive C is a host folder, so this process can play the fork.

import { closeSync, openSync, rmSync, utimesSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { expect, onTestFinished, test, vi } from "vitest";
import { DriveWatch } from "../src/backends/fork/drive-watch.js";

const MINUTE = 60_000;

function watched(): { watch: DriveWatch; at(name: string): string } {
  const root = temporaryFolder(onTestFinished);
  const watch = new DriveWatch(root);
  watch.emulator = { pid: process.pid, flush: async () => {} };
  return { watch, at: (name) => join(root, name) };
}

test.each([
  ["the guest's clock, which has stood still", -5 * MINUTE, false],
  ["a time before the launch", -20 * MINUTE, true],
  ["a time to come", MINUTE, true],
])("whether the program chose a file's date, with %s", async (_, fromNow, dated) => {
  const launched = vi.spyOn(Date, "now").mockReturnValue(Date.now() - 10 * MINUTE);
  const { watch, at } = watched();
  launched.mockRestore();
  const date = new Date(Date.now() + fromNow);
  writeFileSync(at("SAME.TXT"), "same");
  utimesSync(at("SAME.TXT"), date, date);
  expect(await watch.take({ hasExited: true })).toMatchObject([{ whole: { dated } }]);
});

test.runIf(process.platform === "linux")("a file is whole only once it is closed", async () => {
  const { watch, at } = watched();
  const data = Buffer.from("level9");
  const handle = openSync(at("save.dat"), "w");
  writeSync(handle, data);
  expect(await watch.take({})).toMatchObject([{ path: "SAVE.DAT", open: { data } }]);
  expect(await watch.take({})).toEqual([]);
  closeSync(handle);
  expect(await watch.take({})).toMatchObject([{ path: "SAVE.DAT", whole: { data } }]);
  rmSync(at("save.dat"));
  expect(await watch.take({})).toEqual([{ path: "SAVE.DAT", now: "deleted" }]);
});
