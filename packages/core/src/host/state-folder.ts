import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { sha256 } from "../files.js";

/** MCP clients pass paths and variables without a shell, so nothing else would expand a tilde. */
export function expandHome(path: string, home: string = homedir()): string {
  return path.replace(process.platform === "win32" ? /^~(?=$|[\\/])/ : /^~(?=$|\/)/, () => home);
}

/** Where a server keeps what outlives it. For `dosbox-mcp`, `DOSBOX_MCP_STATE_DIR` moves it. */
export function stateFolderOf(command: string, env: NodeJS.ProcessEnv = process.env): string {
  const home = env.HOME || homedir();
  const given = env[`${command.toUpperCase().replace(/\W/g, "_")}_STATE_DIR`]?.trim();
  if (given) return resolve(expandHome(given, home));
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(home, "AppData", "Local"), command);
  if (process.platform === "darwin") return join(home, "Library", "Application Support", command);
  return join(env.XDG_STATE_HOME || join(home, ".local", "state"), command);
}

/** A folder name for what belongs to `owner`, such as a program's path: readable, and no other owner's. */
export function folderNameOf(owner: string): string {
  return `${basename(owner)
    .replace(/[^\w-]+/g, "-")
    .slice(0, 40)}-${sha256(owner).slice(0, 12)}`;
}
