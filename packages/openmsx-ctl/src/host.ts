import { spawnSync } from "node:child_process";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";

const ASK_TIMEOUT_MS = 10_000;
const POWERSHELL = "WindowsPowerShell/v1.0/powershell.exe";

/** The computer to look at. Each member defaults to this process's. */
export interface Host {
  env?: NodeJS.ProcessEnv | undefined;
  platform?: NodeJS.Platform | undefined;
}

export function isWindows({ platform = process.platform }: Host): boolean {
  return platform === "win32";
}

/** An environment variable, unless it is empty. Windows ignores the case of the name, but a copied `env` does not. */
export function variable(host: Host, name: string): string | undefined {
  const { env = process.env } = host;
  const key = isWindows(host) ? Object.keys(env).find((key) => key.toUpperCase() === name) : name;
  return env[key ?? name] || undefined;
}

export function homeFolder(host: Host): string {
  return variable(host, isWindows(host) ? "USERPROFILE" : "HOME") ?? homedir();
}

/** What one of the system's programs prints, or undefined if it fails. */
export function askSystem(host: Host, program: string, args: string[], cwd?: string): string | undefined {
  const path = isWindows(host)
    ? join(variable(host, "SYSTEMROOT") ?? "C:\\Windows", "System32", program)
    : program;
  const options = {
    env: host.env,
    cwd,
    timeout: ASK_TIMEOUT_MS,
    windowsHide: true,
    encoding: "utf8",
  } as const;
  const { status, stdout } = spawnSync(path, args, options);
  return (status === 0 && stdout.trim()) || undefined;
}

/** PowerShell takes a while to start. */
const documentsFolders = new Map<string, string>();

/** OneDrive and domain policies move it, and translate its name. Base64 gets that past the console's code page. */
function documentsFolder(host: Host): string {
  const home = homeFolder(host);
  const known = documentsFolders.get(home);
  if (known) return known;
  const script =
    "[Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes([Environment]::GetFolderPath('Personal')))";
  const answer = askSystem(host, POWERSHELL, ["-NoProfile", "-NonInteractive", "-Command", script]);
  const folder = answer ? Buffer.from(answer, "base64").toString() : join(home, "Documents");
  documentsFolders.set(home, folder);
  return folder;
}

/** Where the user's own openMSX keeps its settings, ROMs and saved states. */
export function userHome(host: Host = {}): string {
  const chosen = variable(host, "OPENMSX_HOME");
  return (
    chosen ?? (isWindows(host) ? join(documentsFolder(host), "openMSX") : join(homeFolder(host), ".openMSX"))
  );
}

/** The folder in which every openMSX with this environment publishes `socket.<pid>`. */
export function socketFolder(host: Host): string {
  const temporary = variable(host, "TMP") ?? variable(host, "TEMP");
  if (isWindows(host)) return join(temporary ?? homeFolder(host), "openmsx-default");
  return join(variable(host, "TMPDIR") ?? temporary ?? "/tmp", `openmsx-${userInfo().username}`);
}

/** MCP clients do not pass on the TMPDIR that macOS gives to every program that the user starts. */
export function socketFolders(host: Host): string[] {
  const lacksOwn = (host.platform ?? process.platform) === "darwin" && !variable(host, "TMPDIR");
  const TMPDIR = lacksOwn ? askSystem(host, "getconf", ["DARWIN_USER_TEMP_DIR"]) : undefined;
  return [socketFolder(host), ...(TMPDIR ? [socketFolder({ ...host, env: { TMPDIR } })] : [])];
}
