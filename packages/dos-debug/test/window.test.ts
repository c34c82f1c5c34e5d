import { guestProgram } from "@retro/test-kit";
import { expect, onTestFinished, test } from "vitest";
import { KEY_NAMES } from "../src/key-map.js";
import { Workbench } from "../src/workbench.js";

test("the emulator knows every key that a page can press", async () => {
  const workbench = new Workbench();
  onTestFinished(async () => void (await workbench.quit()));
  const { interaction } = await workbench.launch({ program: guestProgram("ARCADE.COM") });
  expect(await interaction.sendKeys({ keys: [...KEY_NAMES.values()] })).toMatchObject({ state: "stopped" });
});
