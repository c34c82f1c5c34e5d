import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HostFile } from "@retro/core";
import { temporaryFolder } from "@retro/test-kit";
import { expect, onTestFinished, test } from "vitest";
import { fakeMachine } from "./fake.js";

test("a running program runs on after a save or a refused load, and a name is its program's", async () => {
  const folder = temporaryFolder(onTestFinished);
  const { machine, execution, target } = fakeMachine({ folder });
  const path = join(folder, "copy");
  await execution.continue({ timeoutMs: 0 });
  target.tick(3);
  expect(await machine.states.save("quick", await HostFile.claim(path))).toMatchObject({
    program: "GAME",
    path,
  });
  await writeFile(path, "damaged");
  await expect(machine.states.loadFile(path)).rejects.toThrow("was not loaded. It is damaged.");
  target.tick(3);
  expect(target.pc).toBe(6);
  expect(await machine.states.load("quick")).toMatchObject({ state: "stopped", pc: 3 });
  await expect(fakeMachine({ folder, program: "OTHER" }).machine.states.load("quick")).rejects.toThrow(
    'belongs to "GAME"',
  );
});

test("stepping back takes hits away, but none from before a load", async () => {
  const { machine, execution, breakpoints } = fakeMachine({ folder: temporaryFolder(onTestFinished) });
  await machine.states.save("start");
  await breakpoints.set({ address: 2 });
  await execution.step({ count: 2 });
  await machine.states.load("start");
  await execution.step({ count: 2 });
  expect(await breakpoints.list()).toMatchObject([{ hits: 2 }]);
  await execution.stepBack();
  expect(await breakpoints.list()).toMatchObject([{ hits: 1 }]);
});
