import { messageOf } from "@retro/core";
import { type KnownTarget, Registry, readSettings, type Settings } from "@retro/dos-machine";
import type { Check } from "@retro/mcp-kit";
import { readFirmware } from "./firmware.js";

const SET_UP =
  "Run `dos-mcp firmware DIR`, start RA-TSR on the DOS machine, and set DOS_MCP_TARGET and DOS_MCP_PASSWORD.";

/** Greets each machine, which ends any session that another bridge has with it. */
export async function checkSetup(): Promise<Check[]> {
  const firmware = await readFirmware().then(
    (files): Check => ({ name: "firmware", status: "ok", detail: [...files.keys()].join(", ") }),
    (error): Check => ({
      name: "firmware",
      status: "missing",
      detail: messageOf(error),
      action: "Install dos-mcp again.",
    }),
  );
  try {
    const settings = readSettings();
    const warnings = settings.warnings.map(
      (detail): Check => ({ name: "credential", status: "optional", detail }),
    );
    return [firmware, ...warnings, ...(await checkTargets(settings)), checkPermissions(settings)];
  } catch (error) {
    return [firmware, { name: "settings", status: "missing", detail: messageOf(error) }];
  }
}

async function checkTargets(settings: Settings): Promise<Check[]> {
  if (settings.targets.length === 0 && !settings.discovery)
    return [{ name: "DOS machine", status: "optional", detail: "None is configured.", action: SET_UP }];
  const registry = await Registry.open(settings, { shell: false });
  try {
    const known = await registry.list({ wholeRound: true });
    const checks = await Promise.all(known.map(greet));
    if (settings.discovery && !known.some(({ source }) => source === "discovery")) {
      checks.push({
        name: "discovery",
        status: known.length > 0 ? "optional" : "missing",
        detail: `No new machine announced itself on UDP port ${settings.discovery.port}.`,
        action:
          "RA-TSR must run on this network with no bridge using it, and the firewall must let that port in.",
      });
    }
    return checks;
  } finally {
    await registry.close();
  }
}

async function greet({ selector, source, machine }: KnownTarget): Promise<Check> {
  const name = `target ${selector}`;
  try {
    const { identity, operatingSystem, agentVersion } = await machine.target.status();
    const { fileRead, fileWrite } = await machine.target.capabilities();
    const files = access(fileRead, fileWrite);
    return {
      name,
      status: "ok",
      detail: `${identity}: ${operatingSystem}, agent ${agentVersion}, which allows ${files}.`,
    };
  } catch (error) {
    return { name, status: source === "static" ? "missing" : "optional", detail: messageOf(error) };
  }
}

function checkPermissions({ permissions: { read, write } }: Settings): Check {
  const detail = `This bridge allows ${access(read, write)}.`;
  if (read && write) return { name: "files", status: "ok", detail };
  const unset = [!read && "DOS_MCP_ALLOW_FILE_READ=1", !write && "DOS_MCP_ALLOW_FILE_WRITE=1"].filter(
    Boolean,
  );
  return { name: "files", status: "optional", detail, action: `For more, set ${unset.join(" and ")}.` };
}

function access(read: boolean, write: boolean): string {
  const verbs = [read && "reading", write && "writing"].filter(Boolean);
  return verbs.length > 0 ? `${verbs.join(" and ")} files` : "no file access";
}
