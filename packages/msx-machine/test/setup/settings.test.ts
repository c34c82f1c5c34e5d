import { resolve } from "node:path";
import { expect, it } from "vitest";
import { readSettings } from "../../src/guest/settings.js";

it.runIf(process.platform === "linux")("has defaults under the user's state folder", () => {
  expect(readSettings({ HOME: "/h", MSX_AI_STATE_DIR: "", MSX_AI_BASIC_MACHINE: " " })).toMatchObject({
    stateFolder: "/h/.local/state/msx-mcp",
    managedHome: "/h/.local/state/msx-mcp/openmsx-home",
    userRoot: resolve(),
    configMode: "isolated",
    basicMachine: undefined,
  });
  expect(readSettings({ XDG_STATE_HOME: "/x" }).stateFolder).toBe("/x/msx-mcp");
});

it("takes paths with a tilde or relative to the user's root", () => {
  const env = { HOME: "/h", MSX_AI_USER_ROOT: "~/msx", MSX_AI_DOS_HDD: "a.dsk", MSX_AI_STATE_DIR: "~" };
  expect(readSettings({ ...env, MSX_AI_OPENMSX_CONFIG_MODE: "Overlay" })).toMatchObject({
    stateFolder: resolve("/h"),
    dosHardDisk: resolve("/h/msx/a.dsk"),
    configMode: "overlay",
  });
});
