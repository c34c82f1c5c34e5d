import { beforeEach, describe, expect, test } from "vitest";
import { addressesOf, hasOpenMsx, type Result, useMsx } from "./support/server.js";

describe.runIf(hasOpenMsx)("stepping", () => {
  const msx = useMsx();
  const at = addressesOf("MAZE.ROM");
  const runTo = (until: string): Promise<Result> => msx.debug("continue", { until });
  beforeEach(() => msx.boot("MAZE.ROM"));

  test("a step reports the reason, registers, slot and next instructions", async () => {
    await runTo("round");
    const report = await msx.debug("step", { count: 2 });
    expect(report).toMatchObject({
      state: "stopped",
      reason: "step",
      steps: 2,
      address: at("calls_recursive"),
      symbol: "calls_recursive",
      slot: "1",
      registers: { pc: at("calls_recursive"), a: "00", b: "03" },
      flags_set: "zf pf",
    });
    expect(report.next[0]).toMatchObject({ label: "calls_recursive", text: "call recursive" });
    expect((await msx.debug("step")).address).toBe(at("recursive"));
  });

  test("step_over goes through a call with inline text, an inter-slot RST 30h and a HALT", async () => {
    const sites = { calls_inline: "after_inline", after_inline: "after_far_call", after_slow: "after_halt" };
    for (const [from, to] of Object.entries(sites)) {
      const before = await runTo(from);
      expect(await msx.debug("step_over")).toMatchObject({
        reason: "step",
        address: at(to),
        registers: { sp: before.registers.sp },
      });
    }
  });

  test("step_out is not fooled by pops, later calls or a return by jump", async () => {
    await runTo("popper_middle");
    expect((await msx.debug("step_out")).address).toBe(at("after_popper"));
    await runTo("popper");
    expect((await msx.debug("step_out")).address).toBe(at("after_popper"));
    await runTo("skip_text");
    expect((await msx.debug("step_out")).address).toBe(at("after_inline"));
  });

  test("steps serve interrupts unseen, and count only the program's instructions", async () => {
    await runTo("round");
    await msx.call("register_write", { values: { pc: "busy", de: 0 } });
    const ticks = await msx.peek("ticks", 2);
    expect(await msx.debug("step", { count: 20_000, timeout: 50 })).toMatchObject({
      steps: 20_000,
      address: at("busy"),
      registers: { de: "2710" },
    });
    expect(await msx.peek("ticks", 2)).toBeGreaterThanOrEqual(ticks + 2);
  });

  test("a step from a pause inside HALT runs the instruction that was shown", async () => {
    await runTo("after_slow");
    await msx.tcl("after time 0.0005 {debug break}");
    expect(await msx.debug("continue")).toMatchObject({ reason: "external", address: at("after_halt") });
    expect((await msx.debug("step")).address).toBe(at("after_halt", 3));
  });

  test("frames runs exactly that many, however they are split, at 50 and 60 Hz", async () => {
    for (const rate of [0, 2]) {
      await msx.debug("pause");
      await msx.tcl(`vdpreg 9 ${rate}`);
      await msx.debug("frames", { count: 2 });
      await runTo("after_slow");
      const [before, { time }] = [await msx.peek("ticks", 2), await msx.call("cpu_snapshot")];
      expect(await msx.debug("frames", { count: 500 })).toMatchObject({ reason: "frames", frames: 500 });
      let last = { time } as Result;
      for (let single = 0; single < 100; single++) last = await msx.debug("frames");
      expect(await msx.peek("ticks", 2)).toBe(before + 600);
      expect(last.time - time).toBeCloseTo((600 * 1368 * (rate ? 313 : 262)) / 21477270, 4);
    }
    expect(await msx.tcl("set throttle")).toMatch(/^(on|true)$/);
  });

  test("step_back says where history ends", async () => {
    await runTo("counts_round");
    await msx.call("state", { action: "save" });
    await msx.call("state", { action: "load" });
    expect(await msx.debug("step_back")).toMatchObject({
      steps: 0,
      note: expect.stringContaining("nothing earlier"),
    });
  });

  test("registers take the Z80's names and hex spellings", async () => {
    await msx.debug("pause");
    const values = { HL: "&H1234", "de'": 0xbeef, a: "#7F", cf: 1, ixl: "5" };
    const { registers, flags_set } = await msx.call("register_write", { values });
    expect(registers).toMatchObject({ hl: "1234", de2: "BEEF", a: "7F", ix: expect.stringMatching(/05$/) });
    expect(flags_set).toContain("cf");
    await expect(msx.call("register_write", { values: { hl: 0, a: 256 } })).rejects.toThrow("from 0 to FFh");
    await expect(msx.call("register_write", { values: { ax: 0 } })).rejects.toThrow("is not one of");
    expect((await msx.call("cpu_snapshot")).registers).toEqual(registers);
  });
});
