import { fileURLToPath } from "node:url";
import { temporaryFolder } from "@retro/test-kit";

const serverPath = (name: string, command = name): string =>
  fileURLToPath(new URL(`../../../packages/${name}/bin/${command}.js`, import.meta.url));

export const DOSBOX_SERVER = serverPath("dosbox-mcp");
export const MSX_SERVER = serverPath("msx-mcp");
export const DOS_SERVER = serverPath("dos-mcp");
export const DOS_SIMULATOR = serverPath("dos-mcp", "dos-mcp-simulator");

/** Keeps the states and files of the servers that this script starts out of the user's state folders. */
export function useScratchState(): void {
  for (const variable of ["DOSBOX_MCP_STATE_DIR", "MSX_AI_STATE_DIR"])
    process.env[variable] = temporaryFolder((remove) => process.on("exit", remove));
}

/** Package scripts run in the workspace's root; a path that the user typed is relative to where they were. */
export const USER_FOLDER = process.env.INIT_CWD ?? process.cwd();
