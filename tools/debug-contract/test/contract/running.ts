import { hex } from "@retro/core";
import { expect, test } from "vitest";
import type { Session } from "./session.js";

export function runningCases(session: Session): void {
  const { accumulator, counter } = session.platform.registers;

  test("a step reports where it is, the registers and the next instructions", async () => {
    const report = await session.call("step");
    const address = await session.addressOf("second");
    expect(report).toMatchObject({
      state: "stopped",
      reason: "step",
      address,
      symbol: "second",
      registers: { [accumulator]: "1234" },
    });
    expect(report.next[0]).toMatchObject({ address, label: "second" });
    expect(await session.registers()).toEqual(report.registers);

    await session.runTo("call_site");
    expect(await session.call("step")).toMatchObject({ symbol: "bump" });
    expect(await session.call("step_out")).toMatchObject({
      reason: "step",
      symbol: "after_call",
      registers: { [accumulator]: "1235" },
    });
  });

  test("a step is one turn of a block instruction, and step_over finishes it", async () => {
    await session.runTo("fill_site");
    expect(await session.call("step")).toMatchObject({
      symbol: "fill_site",
      registers: { [counter]: hex(299, 4) },
    });
    expect(await session.call("step_over")).toMatchObject({
      symbol: "after_fill",
      registers: { [counter]: "0000" },
    });
    expect(await session.bytesAt("buffer", 300)).toBe("55".repeat(300));
    expect(await session.call("step_over", { count: 3 })).toMatchObject({ symbol: "after_sum", steps: 3 });
  });

  test("step_over and step_out stay in their own level of a recursion", async () => {
    const outer = await session.runTo("recurse_site");
    const back = {
      symbol: "after_recurse",
      registers: { sp: outer.registers.sp, [accumulator]: hex(5 + 4 + 3 + 2 + 1, 4) },
    };
    expect(await session.call("step_over")).toMatchObject(back);
    await session.runTo("after_sum");
    await session.jumpTo("after_fill");
    for (let level = 0; level < 3; level++) await session.runTo("holding");
    expect(await session.call("step_out", { count: 2 })).toMatchObject(back);
    expect(await session.call("step_out")).toMatchObject({ symbol: "after_sum" });
  });

  test("a breakpoint on the way ends a step, which does not come back later", async () => {
    const first = await session.breakAt("second");
    const inner = await session.breakAt("bump");
    expect(await session.call("step", { count: 50 })).toMatchObject({
      reason: "breakpoint",
      ids: [first],
      steps: 1,
    });
    await session.runTo("call_site");
    expect(await session.call("step_over")).toMatchObject({ reason: "breakpoint", ids: [inner] });
    await session.runTo("finish");
  });

  test("a timeout leaves it running, and pause, status and screen work during a wait", async () => {
    await session.jumpTo("finish");
    expect(await session.call("continue", { timeout: 0.05 })).toMatchObject({
      state: "running",
      reason: "timeout",
    });
    for (const [tool, args] of [["register_write", { values: { [counter]: 1 } }], ["stack"]] as const)
      await expect(session.call(tool, args)).rejects.toThrow(/running\. Call .*pause/);
    const waiting = session.run();
    expect(await session.call("status")).toMatchObject({ state: "running" });
    expect(await session.call("screen")).toMatchObject({ graphics: false });
    expect(await session.call("pause")).toMatchObject({ reason: "pause" });
    expect(await waiting).toMatchObject({ state: "stopped", reason: "pause" });
  });

  test("a stop between two calls is not run past", async () => {
    await session.jumpTo("forever");
    await session.call("continue", { timeout: 0 });
    expect(await session.bytesAt("message", 5)).toBe(Buffer.from("drill").toString("hex"));
    await session.breakAt("next_round");
    const hits = async (): Promise<number> => (await session.breakpoints())[0]?.hits;
    await expect.poll(hits).toBe(1);
    expect(await session.run()).toMatchObject({
      reason: "breakpoint",
      symbol: "next_round",
      note: expect.stringContaining("nothing was run"),
    });
    expect(await hits()).toBe(1);
    await session.run();
    expect(await hits()).toBe(2);
  });
}
