import { access, constants, realpath, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { RetroError } from "@retro/core";
import { askSystem, type Host, homeFolder, isWindows, variable } from "./host.js";

export interface Installation {
  executable: string;
  source: "OPENMSX_BIN" | "PATH" | "app-bundle" | "registry" | "program-files";
  /** The share folder, which holds `machines`. */
  systemData: string | undefined;
}

type Candidate = Omit<Installation, "systemData">;

const IN_BUNDLE = "Contents/MacOS/openmsx";
const INSTALLED_FOLDERS = "HKLM\\SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\Installer\\Folders";

/** Looks for openMSX without starting it. */
export async function findOpenMsx(host: Host = {}): Promise<Installation> {
  for await (const { executable, source } of candidates(host)) {
    if (await isProgram(executable))
      return { executable, source, systemData: await findShare(executable, host) };
  }
  const chosen = variable(host, "OPENMSX_BIN");
  const message = chosen
    ? `OPENMSX_BIN is "${chosen}", which is not a program that can be run. Set it to the openMSX executable, or unset it.`
    : `openMSX was not found. ${installAdvice(host)}, or set OPENMSX_BIN to its executable.`;
  throw new RetroError("openmsx-not-found", "host", message);
}

function installAdvice({ platform = process.platform }: Host): string {
  if (platform === "linux") return "Install it (Debian and Ubuntu: apt-get install openmsx cbios)";
  return "Install it from https://openmsx.org";
}

async function* candidates(host: Host): AsyncGenerator<Candidate> {
  const from = (source: Candidate["source"], executables: string[]): Candidate[] =>
    executables.map((executable) => ({ executable, source }));
  const chosen = variable(host, "OPENMSX_BIN");
  if (chosen) {
    yield* from("OPENMSX_BIN", meaningsOf(chosen, host));
    return;
  }
  yield* from("PATH", onPath("openmsx", host));
  if ((host.platform ?? process.platform) === "darwin") {
    const folders = ["/Applications", join(homeFolder(host), "Applications")];
    yield* from(
      "app-bundle",
      folders.map((folder) => join(folder, "openMSX.app", IN_BUNDLE)),
    );
  } else if (isWindows(host)) {
    yield* from(
      "registry",
      registeredFolders(host).map((folder) => join(folder, "openmsx.exe")),
    );
    const folders = ["PROGRAMW6432", "PROGRAMFILES", "PROGRAMFILES(X86)"].flatMap(
      (name) => variable(host, name) ?? [],
    );
    yield* from(
      "program-files",
      folders.map((folder) => join(folder, "openMSX", "openmsx.exe")),
    );
  }
}

/** An MCP client's configuration passes through no shell, so quotes and `~` arrive as written. */
function meaningsOf(setting: string, host: Host): string[] {
  const path = unquote(setting).replace(/^~(?=[/\\])/, () => homeFolder(host));
  if (/\.app\/?$/.test(path)) return [resolve(path, IN_BUNDLE)];
  return /[/\\]/.test(path) ? [resolve(path)] : onPath(path, host);
}

function onPath(name: string, host: Host): string[] {
  const file = isWindows(host) && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  const folders = variable(host, "PATH")?.split(isWindows(host) ? ";" : ":") ?? [];
  return folders.filter(Boolean).map((folder) => resolve(unquote(folder), file));
}

function unquote(text: string): string {
  return text.trim().replace(/^"(.*)"$/, "$1");
}

/** openMSX's installer records no location, but Windows Installer lists the folders it made, as value names. */
function registeredFolders(host: Host): string[] {
  const stdout = askSystem(host, "reg.exe", ["query", INSTALLED_FOLDERS, "/f", "openMSX"]) ?? "";
  return [...stdout.matchAll(/^ +(\S.*?) +REG_SZ/gm)].map(([, folder = ""]) => folder);
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

async function findShare(executable: string, host: Host): Promise<string | undefined> {
  const chosen = variable(host, "OPENMSX_SYSTEM_DATA");
  const beside = dirname(await realpath(executable));
  // Windows, an app bundle, a distribution's package, and openMSX's own `make install`.
  const usual = ["share", "../Resources/share", "../share/openmsx", "../share"];
  for (const folder of chosen ? [resolve(chosen)] : usual.map((path) => join(beside, path))) {
    if ((await stat(join(folder, "machines")).catch(() => undefined))?.isDirectory()) return folder;
  }
  return undefined;
}
