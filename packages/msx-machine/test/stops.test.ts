import { guestProgram, hasTool, labelsOf, temporaryFolder } from "@retro/test-kit";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { Desk, type LocalSession, readSettings } from "../src/index.js";

const hasTools =
  hasTool(process.env.OPENMSX_BIN ?? "openmsx", "openmsx cbios") && hasTool("z80asm", "z80asm");

describe.runIf(hasTools)("the stops that are announced", () => {
  const at = labelsOf("MAZE.ROM");
  let desk: Desk;
  let session: LocalSession;
  let heard: string[] = [];
  let remove = (): void => {};
  const tcl = (script: string): Promise<string> => session.link.emulator.command(script);
  const call = (source: string): ReturnType<LocalSession["programs"]["loadSource"]> =>
    session.programs.loadSource(source, 0xd000, { execute: "call" });
  const news = async (): Promise<string[]> => {
    await session.target.catchUp?.();
    return heard.splice(0);
  };

  beforeAll(async () => {
    const folder = temporaryFolder((job) => {
      remove = job;
    });
    desk = new Desk(readSettings({ ...process.env, HOME: folder, MSX_AI_STATE_DIR: folder }));
    await desk.local.boot({ profile: "cbios", cartridge: guestProgram("MAZE.ROM") });
    session = await desk.local.use(async (current) => current);
    session.target.onChange((status) => heard.push(("reason" in status && status.reason) || status.state));
  });
  beforeEach(async () => {
    await session.breakpoints.delete();
    await session.reset();
    await news();
    heard = [];
  });
  afterAll(async () => {
    await desk.close();
    remove();
  });

  test("do not include those of a reset, a call, held keys or a saved state", async () => {
    await session.reset();
    expect((await call(" ret")).returned).toBe(true);
    await session.input({ keys: [], joysticks: [1, 0] }, 2);
    await session.states.save("quiet");
    expect(await news()).toEqual([]);
  });

  test("include a breakpoint where a reset or a call stops for its own ends", async () => {
    await session.breakpoints.set({ address: 0xd000 });
    expect(await call(" ret")).toMatchObject({ started: true });
    expect(await news()).toEqual(["breakpoint"]);
    await session.breakpoints.set({ address: at("init"), slot: 1 });
    await session.reset();
    expect(await news()).toEqual(["running", "breakpoint"]);
  });

  test("include what raw Tcl does, however soon it runs on", async () => {
    await tcl("debug break; debug cont");
    expect(await news()).toEqual(["external", "running"]);
    for (const [script, expected] of [
      ["debug break", "external"],
      ["debug cont", "running"],
      ["set pause on", "pause"],
      ["set pause off", "running"],
      ["set power off", "off"],
    ] as const) {
      await tcl(script);
      expect(await news()).toEqual([expected]);
    }
  });

  test("a call on a stopped CPU leaves nothing that would hold up the next step", async () => {
    await session.execution.pause();
    await call(" ret");
    expect(await session.execution.step()).toMatchObject({ reason: "step", steps: 1 });
  });

  test("the goal of a run outlasts a call", async () => {
    await session.execution.continue({ until: 0xd001, timeoutMs: 0 });
    await call(" nop\n ret");
    expect(await session.execution.collect()).toMatchObject({ reason: "breakpoint", address: "D001" });
  });
});
