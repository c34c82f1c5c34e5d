import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome, stateFolderOf } from "@retro/core";

export const PROFILES = ["auto", "cbios", "basic", "disk", "dos", "msx2plus"] as const;
export const CONFIG_MODES = ["isolated", "user", "overlay"] as const;
export type Profile = (typeof PROFILES)[number];
export type ConfigMode = (typeof CONFIG_MODES)[number];

export interface Settings {
  env: NodeJS.ProcessEnv;
  stateFolder: string;
  /** The base of relative paths. */
  userRoot: string;
  /** The openMSX home of the `isolated` and `overlay` modes. */
  managedHome: string;
  /** As written, in lower case. It is checked when it is used, so that reading never fails. */
  configMode: string;
  cbiosMachine: string;
  /** Without one, the first well-known machine whose ROMs are present. */
  basicMachine: string | undefined;
  msx2plusMachine: string | undefined;
  diskExtension: string | undefined;
  dosExtension: string | undefined;
  dosHardDisk: string;
}

/** Reads the `MSX_AI_` variables. An empty one counts as unset. */
export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const home = env.HOME || homedir();
  const text = (name: string): string | undefined => env[`MSX_AI_${name}`]?.trim() || undefined;
  const path = (name: string, base: string): string | undefined => {
    const value = text(name);
    return value && resolve(base, expandHome(value, home));
  };
  const userRoot = path("USER_ROOT", ".") ?? resolve();
  const stateFolder = path("STATE_DIR", userRoot) ?? stateFolderOf("msx-mcp", env);
  return {
    env,
    stateFolder,
    userRoot,
    managedHome: path("OPENMSX_HOME", userRoot) ?? join(stateFolder, "openmsx-home"),
    configMode: text("OPENMSX_CONFIG_MODE")?.toLowerCase() ?? "isolated",
    cbiosMachine: text("CBIOS_MACHINE") ?? "C-BIOS_MSX2+",
    basicMachine: text("BASIC_MACHINE"),
    msx2plusMachine: text("MSX2PLUS_MACHINE"),
    diskExtension: text("DISK_EXTENSION"),
    dosExtension: text("DOS_EXTENSION"),
    dosHardDisk: path("DOS_HDD", userRoot) ?? join(stateFolder, "system-disks", "msxdos.dsk"),
  };
}
