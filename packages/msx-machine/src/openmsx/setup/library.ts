import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseTclList, userHome } from "@retro/openmsx-ctl";
import type { ConfigMode, Settings } from "../../guest/settings.js";
import type { Library } from "./hardware.js";
import { RomPool } from "./rom-pool.js";

export interface ModeLibrary extends Library {
  /** The `share` folder in which the user is told to put things. */
  ownShare: string;
  /** The user's settings.xml, in the modes that follow it. */
  userSettings: string | undefined;
}

export function userHomeOf({ env }: Settings): string {
  return userHome({ env, platform: process.platform });
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The folders that the user has added with openMSX's `filepool` command. */
function addedPools(settingsXml: string): string[] {
  const escaped = /<setting id="__filepool">([^<]*)</.exec(settingsXml)?.[1] ?? "";
  const value = escaped.replace(/&(\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity);
  try {
    return parseTclList(value).flatMap((pool) => {
      const words = parseTclList(pool);
      const option = (name: string): string => words[words.indexOf(name) + 1] ?? "";
      return option("-types").includes("system_rom") ? [option("-path")] : [];
    });
  } catch {
    return []; // openMSX, too, ignores a pool setting that it cannot parse.
  }
}

/** What a mode may read. No mode writes to any of these folders. */
export async function openLibrary(
  settings: Settings,
  mode: ConfigMode,
  systemData: string | undefined,
): Promise<ModeLibrary> {
  const managed = join(settings.managedHome, "share");
  const user = settings.env.OPENMSX_USER_DATA || join(userHomeOf(settings), "share");
  const own = { isolated: [managed], user: [user], overlay: [managed, user] }[mode];
  const shares = systemData ? [...own, systemData] : own;
  const userSettings = own.includes(user)
    ? await readFile(join(user, "settings.xml"), "utf8").catch(() => undefined)
    : undefined;
  const pools = [...shares.map((share) => join(share, "systemroms")), ...addedPools(userSettings ?? "")];
  return {
    shares,
    pool: new RomPool([...new Set(pools)]),
    userRoot: settings.userRoot,
    ownShare: mode === "user" ? user : managed,
    userSettings,
  };
}
