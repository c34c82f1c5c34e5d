import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "@retro/test-kit";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { attachOpenMsx, controlSupport, listInstances, type OpenMsx, startOpenMsx } from "../src/index.js";

const library = vi.hoisted(() => ({ loads: true, contexts: 0 }));
vi.mock("win-sso", () => ({
  WinSso: class {
    constructor(securityPackage: string) {
      if (!library.loads || securityPackage !== "Negotiate") throw new Error("no native module");
      library.contexts++;
    }
    createAuthRequest = () => Buffer.from("hello");
    createAuthResponse(header: string) {
      if (header === `Negotiate ${btoa("challenge")}`) return Buffer.from("proof");
      if (header === `Negotiate ${btoa("done")}`) return Buffer.alloc(0);
      throw new Error("invalid token");
    }
    freeAuthContext = () => library.contexts--;
  },
}));

const executable = fileURLToPath(new URL("support/windows-peer.mjs", import.meta.url));
let folder = "";
beforeEach(({ onTestFinished }) => {
  folder = temporaryFolder(onTestFinished);
  library.loads = true;
});

const windows = (env = {}) => ({
  platform: "win32" as const,
  env: { PATH: process.env.PATH, TEMP: folder, ...env },
});
const heard = () =>
  readdirSync(folder)
    .filter((name) => name.startsWith("heard."))
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join("");

async function start(env = {}, timeoutMs?: number): Promise<OpenMsx> {
  const msx = await startOpenMsx({ executable, timeoutMs, ...windows(env) });
  onTestFinished(() => msx.close());
  return msx;
}

test.each(["whole", "trickle"])("authenticates, commands and quits, with tokens sent %s", async (PEER) => {
  const msx = await start({ PEER });
  expect(await msx.command("echo")).toBe("echo");
  await msx.close();
  expect(await msx.ended).toBe("openMSX was closed and exited with status 0.");
  expect(heard().split("<command>")[0]).toBe("\0\0\0\x05hello\0\0\0\x05proof");
  expect(library.contexts).toBe(0);
});

test("gives the emulator a parent of its own, whose console it could take", async () => {
  const msx = await start();
  expect(await msx.command("parent")).not.toBe(String(process.pid));
  await expect(startOpenMsx({ executable: join(folder, "none.exe"), ...windows() })).rejects.toMatchObject({
    code: "spawn-failed",
    message: expect.stringContaining("ENOENT"),
  });
});

test("names a folder with accents by its short name", async () => {
  mkdirSync(join(folder, "System32"));
  writeFileSync(join(folder, "System32/cmd.exe"), "#!/bin/sh\ntest -d System32 && echo /RETROT~1", {
    mode: 0o755,
  });
  const msx = await start({ SystemRoot: folder, OPENMSX_USER_DATA: join(folder, "home/share") });
  expect(await msx.command("OPENMSX_USER_DATA")).toBe("/RETROT~1/home/share");
});

test("attaches through the published port", async () => {
  const { pid, socketPath } = await start();
  expect(await listInstances(windows())).toEqual([{ pid, socketPath }]);
  const guest = await attachOpenMsx(windows());
  expect([guest.pid, await guest.command("echo")]).toEqual([pid, "echo"]);
  await guest.close();
});

test.each([
  ["deny", "closed the connection"],
  ["open", "other than a token"],
  ["bad-token", "invalid token"],
])("sends no command to a peer that fails the exchange: %s", async (PEER, reason) => {
  await expect(start({ PEER })).rejects.toMatchObject({
    code: "auth-failed",
    message: expect.stringContaining(reason),
  });
  expect(heard()).not.toContain("<command>");
  expect(library.contexts).toBe(0);
});

test("reports a silent peer and one that exits", async () => {
  await expect(start({ PEER: "silent" }, 500)).rejects.toMatchObject({ code: "timeout" });
  await expect(start({ PEER: "fatal" })).rejects.toMatchObject({
    code: "start-failed",
    message: expect.stringContaining("no such machine"),
  });
});

test("does not take another emulator for the one that an old file names", async () => {
  const { socketPath = "" } = await start();
  const second = await start({ STALE_PORT: readFileSync(socketPath, "latin1").trim() });
  expect(await second.command("pid")).toBe(String(second.pid));

  const stale = join(folder, "socket.4");
  copyFileSync(socketPath, stale);
  await expect(attachOpenMsx({ ...windows(), socketPath: stale })).rejects.toMatchObject({
    code: "no-instance",
  });
});

test.each(["9937\n", "10002\n", "9938", "", "port\n"])("refuses the port file %j", async (text) => {
  const socketPath = join(folder, "socket.4");
  writeFileSync(socketPath, text);
  await expect(attachOpenMsx({ ...windows(), socketPath })).rejects.toThrow("a port from 9938 to 10001");
});

test("without SSPI, says what to install and starts nothing", async () => {
  expect(await controlSupport(windows())).toEqual({
    control: "tcp_sspi",
    attach: "tcp_sspi",
    supported: true,
  });
  library.loads = false;
  expect(await controlSupport(windows())).toMatchObject({
    supported: false,
    action: expect.stringContaining("with optional dependencies"),
  });
  await expect(start()).rejects.toMatchObject({ code: "unsupported" });
  await expect(attachOpenMsx(windows())).rejects.toMatchObject({ code: "unsupported" });
  expect(existsSync(join(folder, "openmsx-default"))).toBe(false);
});
