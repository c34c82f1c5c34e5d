import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { beforeEach, expect, test } from "vitest";
import { controlSupport, findOpenMsx, listInstances, userHome } from "../src/index.js";

let root = "";
beforeEach(({ onTestFinished }) => {
  root = temporaryFolder(onTestFinished);
});

function file(name: string, text = "", mode = 0o755): string {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
  return path;
}

const share = (name: string): string => dirname(dirname(file(`${name}/machines/any.xml`)));

test("takes the first program on PATH, and finds its data through a link", async () => {
  file("plain/openmsx", "", 0o644);
  file("folder/openmsx/inside");
  mkdirSync(join(root, "links"));
  const executable = join(root, "links/openmsx");
  symlinkSync(file("usr/bin/openmsx"), executable);
  const systemData = share("usr/share/openmsx");
  const env = { PATH: ["plain", "folder", "links"].map((name) => join(root, name)).join(":") };
  expect(await findOpenMsx({ env, platform: "linux" })).toEqual({ executable, source: "PATH", systemData });

  const dataFor = async (OPENMSX_SYSTEM_DATA: string) =>
    (await findOpenMsx({ env: { ...env, OPENMSX_SYSTEM_DATA } })).systemData;
  expect(await dataFor(share("other"))).toBe(join(root, "other"));
  expect(await dataFor(join(root, "absent"))).toBeUndefined();
});

test("OPENMSX_BIN wins, as people write it, and a wrong one is an error", async () => {
  file("bin/openmsx");
  const executable = file("bin/mine");
  const find = (OPENMSX_BIN: string) =>
    findOpenMsx({ env: { OPENMSX_BIN, HOME: root, PATH: join(root, "bin") } });
  for (const setting of [executable, `"${executable}"`, "~/bin/mine", "mine"]) {
    expect(await find(setting)).toMatchObject({ executable, source: "OPENMSX_BIN" });
  }
  const inBundle = file("My.app/Contents/MacOS/openmsx");
  expect(await find("~/My.app")).toMatchObject({ executable: inBundle });
  expect(await find("")).toMatchObject({ source: "PATH" });
  await expect(find("~/absent")).rejects.toMatchObject({
    code: "openmsx-not-found",
    message: expect.stringContaining("OPENMSX_BIN is"),
  });
});

test("says how to install it", async () => {
  await expect(findOpenMsx({ env: {}, platform: "linux" })).rejects.toThrow("apt-get install openmsx");
});

test.skipIf(process.platform === "darwin")("finds the macOS app bundle", async () => {
  const executable = file("Applications/openMSX.app/Contents/MacOS/openmsx");
  const systemData = share("Applications/openMSX.app/Contents/Resources/share");
  expect(await findOpenMsx({ env: { HOME: root }, platform: "darwin" })).toEqual({
    executable,
    source: "app-bundle",
    systemData,
  });
});

test("on Windows, prefers PATH to the registry, and that to Program Files", async () => {
  const env = {
    SystemRoot: join(root, "Windows"),
    ProgramFiles: join(root, "Programs"),
    Path: `${root};"${root}/path"`,
  };
  const find = () => findOpenMsx({ env, platform: "win32" });
  const executable = file("Programs/openMSX/openmsx.exe");
  const systemData = share("Programs/openMSX/share");
  expect(await find()).toEqual({ executable, source: "program-files", systemData });

  const listing = [
    "",
    "HKEY_LOCAL_MACHINE\\Folders",
    `    ${root}/openMSX 20/doc/    REG_SZ    `,
    `    ${root}/openMSX 20/    REG_SZ    1`,
  ];
  file("Windows/System32/reg.exe", `#!/bin/sh\nprintf %s '${listing.join("\r\n")}'`);
  const registered = file("openMSX 20/openmsx.exe");
  expect(await find()).toMatchObject({ executable: registered, source: "registry" });

  file("path/openmsx.exe");
  expect(await find()).toMatchObject({ source: "PATH" });
});

test("knows the user's openMSX folder and the transports", async () => {
  expect(userHome({ env: { HOME: "/h" }, platform: "linux" })).toBe("/h/.openMSX");
  expect(userHome({ env: { HOME: "/h", OPENMSX_HOME: "/o" }, platform: "linux" })).toBe("/o");
  expect(userHome({ env: { UserProfile: "/u" }, platform: "win32" })).toBe("/u/Documents/openMSX");
  expect(await controlSupport({ platform: "darwin" })).toEqual({
    control: "stdio",
    attach: "unix_socket",
    supported: true,
  });
});

test("asks Windows where Documents is", () => {
  const moved = Buffer.from("/u/OneDrive/ドキュメント").toString("base64");
  file("System32/WindowsPowerShell/v1.0/powershell.exe", `#!/bin/sh\nprintf '${moved}\\r\\n'`);
  const env = { UserProfile: root, SystemRoot: root };
  expect(userHome({ env, platform: "win32" })).toBe("/u/OneDrive/ドキュメント/openMSX");
});

test("finds an emulator in macOS's temporary folder without TMPDIR", async ({ onTestFinished }) => {
  file("bin/getconf", `#!/bin/sh\ntest "$1" = DARWIN_USER_TEMP_DIR && echo '${root}/T/'`);
  const socketPath = join(root, `T/openmsx-${userInfo().username}/socket.77`);
  mkdirSync(dirname(socketPath), { recursive: true });
  const server = createServer((socket) => socket.destroy()).listen(socketPath);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const env = { PATH: join(root, "bin"), TMP: join(root, "elsewhere") };
  expect(await listInstances({ env, platform: "darwin" })).toEqual([{ socketPath, pid: 77 }]);
});
