import { beforeEach, describe, expect, test } from "vitest";
import { hasAssembler, hasOpenMsx, type Result, useMsx } from "./support/server.js";

/** Each counts in HL the turns of its loop in which it sees the input. */
const POLLS = {
  SPACE: `
        ld a,8
        out (0xAA),a
poll:   in a,(0xA9)`,
  JOY_UP: `
        ld a,15
        out (0xA0),a
        xor a
        out (0xA1),a
        ld a,14
        out (0xA0),a
poll:   in a,(0xA2)`,
};
const counting = (poll: string): string => `
        di
        ld hl,0
${poll}
        rrca
        jr c,poll
        inc hl
        jr poll`;

/** Adds up the bytes that arrive in the BIOS's keyboard ring. */
const READER = `
GETPNT: equ 0xF3FA
PUTPNT: equ 0xF3F8
        di
        ld b,0
wait:   ld hl,(GETPNT)
        ld a,(PUTPNT)
        cp l
        jr z,wait
got:    ld a,(hl)
        add a,b
        ld b,a
        inc hl
        ld (GETPNT),hl
        jr wait`;

describe.runIf(hasOpenMsx && hasAssembler)("going back and on again", () => {
  const msx = useMsx();
  const start = (source: string): Promise<Result> => msx.call("asm_load", { source, execute: "run" });
  const moment = ({ registers, time }: Result): object => ({ registers, time });
  const countAfterFrames = async (count: number): Promise<string> =>
    (await msx.debug("frames", { count })).registers.hl;
  beforeEach(() => msx.boot("MAZE.ROM"));

  test.each(Object.entries(POLLS))("repeats %s from its start to its end", async (key, poll) => {
    await start(counting(poll));
    await msx.debug("pause");
    await msx.debug("step", { count: 4 });
    const held = await msx.call("input", { hold: key, frames: 1 });
    expect(held.registers.hl).not.toBe("0000");
    const later = await msx.debug("step", { count: 10 });
    await msx.debug("step_back", { count: 16 });
    expect(moment(await msx.debug("step", { count: 6 }))).toEqual(moment(held));
    expect(moment(await msx.debug("step", { count: 10 }))).toEqual(moment(later));
    expect(await countAfterFrames(2)).toBe(later.registers.hl);
  });

  test.each(Object.entries(POLLS))("repeats an unfinished hold of %s, and ends it", async (key, poll) => {
    await start(counting(poll));
    await msx.debug("pause");
    await msx.debug("step", { count: 6 });
    await msx.call("breakpoint", { action: "set", address: "poll", condition: "hl == 1" });
    const first = await msx.call("input", { hold: key, frames: 1 });
    await msx.call("breakpoint", { action: "delete" });
    await msx.debug("step_back", { count: 10 });
    expect(moment(await msx.debug("step", { count: 10 }))).toEqual(moment(first));
    const total = await countAfterFrames(2);
    expect(Number.parseInt(total, 16)).toBeGreaterThan(1000);
    expect(await countAfterFrames(2)).toBe(total);
  });

  test.each([
    ["a HALT", "after_slow", 4],
    ["the BIOS's interrupt handler", "busy", 2],
  ])("undoes each step through %s", async (_, start, count) => {
    await msx.debug("continue", { until: "after_slow" });
    if (start === "busy") {
      await msx.call("register_write", { values: { pc: start } });
      await msx.debug("continue", { until: "KEYINT" });
      await msx.debug("step_out");
      await msx.debug("step_back");
    }
    const moments = [moment(await msx.call("cpu_snapshot"))];
    for (let steps = 0; steps < count; steps++) moments.push(moment(await msx.debug("step")));
    for (const earlier of moments.toReversed().slice(1)) {
      const back = await msx.debug("step_back");
      expect(moment(back)).toEqual(earlier);
      expect(back.symbol).toMatch(/^(after_|busy|counts_)/);
    }
    expect(moment(await msx.debug("step", { count }))).toEqual(moments.at(-1));
  });

  test("goes from a stop inside a HALT to the HALT itself", async () => {
    await msx.debug("continue", { until: "after_slow" });
    await msx.tcl("after time 0.005 {debug break}");
    expect((await msx.debug("continue")).symbol).toBe("after_halt");
    expect((await msx.debug("step_back")).symbol).toBe("after_slow");
  });

  test("new input replaces what was to come, and a state load lets go", async () => {
    await start(counting(POLLS.SPACE));
    await msx.debug("pause");
    await msx.debug("step", { count: 6 });
    await msx.call("breakpoint", { action: "set", address: "poll", condition: "hl == 1" });
    await msx.call("input", { hold: "SPACE", frames: 60 });
    await msx.call("breakpoint", { action: "delete" });
    await msx.call("state", { action: "save" });
    await msx.debug("step_back", { count: 10 });
    await msx.call("input", { hold: [], frames: 1 });
    expect(await countAfterFrames(2)).toBe("0000");
    await msx.call("input", { hold: "SPACE", frames: 1 });
    await msx.debug("step_back", { count: 2 });
    await msx.call("state", { action: "load" });
    expect(await countAfterFrames(3)).toBe("0001");
  });

  test("repeats typed text once, and not a write to memory", async () => {
    await start(READER);
    await msx.call("breakpoint", { action: "set", address: "got" });
    await msx.call("type", { text: "AB" });
    await msx.call("breakpoint", { action: "delete" });
    await msx.call("memory_write", { space: "ram", address: "D000", data_hex: "5a" });
    const later = await msx.debug("step", { count: 2 });
    await msx.debug("step_back", { count: 12 });
    for (let steps = 0; steps < 12; steps++) {
      await msx.debug("step", { count: 2 });
      await msx.debug("step_back");
    }
    expect(moment(await msx.call("cpu_snapshot"))).toEqual(moment(later));
    expect((await msx.debug("frames")).registers.b).toBe("83");
    expect(await msx.peek("D000")).not.toBe(0x5a);
  });
});
