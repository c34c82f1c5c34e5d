import type { Counted } from "@retro/debugger";
import type { ProgramSymbol } from "@retro/z80";
import { describe, expect, it } from "vitest";
import type { Msx } from "../src/debug/model.js";
import type { LocalSession } from "../src/openmsx/session.js";
import { hasOpenMsx } from "./setup/bench.js";
import { bootChores, label, NO_LIMIT, runTo } from "./setup/chores.js";

const CYCLES_PER_SECOND = 3_579_545;
/** The calls in one frame, and the cycles of them all, as chores.asm gives them. */
const EACH_FRAME: Record<string, [calls: number, cycles: number]> = {
  slow: [1, 14_434],
  quick: [2, 2 * 1414],
  hands_on: [1, 11],
  one: [1, 2814],
  two: [2, 2 * 719],
  trampoline: [1, 5],
  pointed_at: [1, 16],
  jumped_to: [1, 21],
  skip_text: [1, 166],
  next_byte: [5, 5 * 31],
  framed: [1, 45],
  enter_frame: [1, 33],
  recursive: [4, 129],
  gives_up: [1, 18],
  fails: [1, 33],
  tick: [1, 84],
  in_tick: [1, 11],
};
const SEGMENTS: Record<string, number> = { one: 1, two: 2 };

function countsOf({ target: { counts } }: LocalSession): NonNullable<typeof counts> {
  if (!counts) throw new Error("openMSX cannot count.");
  return counts;
}

function find({ functions }: Counted<Msx>, name: string): Counted<Msx>["functions"][number] | undefined {
  return functions.find(
    ({ address }) => address.at === label(name) && address.segment === (SEGMENTS[name] ?? 0),
  );
}

function expectFrames(counted: Counted<Msx>, frames: number): void {
  const found = Object.keys(EACH_FRAME).map((name) => {
    const { calls = 0, time = 0 } = find(counted, name) ?? {};
    return [name, [calls / frames, Math.round(time * CYCLES_PER_SECOND) / frames]];
  });
  expect(Object.fromEntries(found)).toEqual(EACH_FRAME);
}

function hasRun({ executed }: Counted<Msx>, at: number, segment = 0): boolean {
  return executed.some(({ address }) => address.at === at && address.segment === segment);
}

describe.runIf(hasOpenMsx)("counts in openMSX", () => {
  it("gives each function its calls and cycles, and each instruction its bank", async () => {
    const session = await bootChores();
    const counts = countsOf(session);
    await runTo(session, "main");
    await session.states.save("start", undefined);
    await runTo(session, "main", 5);
    const unwatched = (await session.execution.report()).registers;
    await session.states.load("start");

    await counts.start({ sample: false });
    await runTo(session, "slow");
    expect(hasRun(await counts.read(), label("slow"))).toBe(false);
    await runTo(session, "main", 5);
    expect((await session.execution.report()).registers).toEqual(unwatched);
    const counted = await counts.read();
    expectFrames(counted, 5);
    const inCartridge = counted.functions.filter(({ address }) => address.slot?.primary === 1);
    expect(inCartridge).toHaveLength(Object.keys(EACH_FRAME).length + 1);
    expect(find(counted, "main")).toMatchObject({ calls: 0 });
    expect(counted.executed.filter(({ address }) => address.slot?.primary === 0)).toEqual([]);
    expect(
      ["never", "fails_not", "init", "recovered", "wait"].map((name) => hasRun(counted, label(name))),
    ).toEqual([false, false, false, true, true]);
    expect([1, 2].map((segment) => hasRun(counted, label("two") + 1, segment))).toEqual([false, true]);
    const inMapper = counted.functions.filter(({ address }) => address.at === label("mapped"));
    expect(Object.fromEntries(inMapper.map(({ address, calls }) => [address.segment, calls]))).toEqual({
      4: 5,
      5: 10,
    });
    expect(counted.frames?.count).toBe(4);
  });

  it("goes on across steps, steps back, input and a state, and counts nothing twice", async () => {
    const session = await bootChores();
    const { execution, states } = session;
    const counts = countsOf(session);
    await runTo(session, "main");
    await counts.start({ sample: false });
    await states.save("start", undefined);
    await runTo(session, "come_back");
    await execution.step({ count: 20 });
    await execution.stepBack(30);
    await execution.stepOver({ count: 3 });
    await runTo(session, "awake");
    // Through the interrupt and the HALT, into the last frame's calls.
    await execution.stepBack(8);
    await runTo(session, "main", 2);
    expectFrames(await counts.read(), 2);

    await states.load("start");
    await session.input({ keys: [], joysticks: [0, 0] }, 2);
    await runTo(session, "main");
    await counts.stop();
    await runTo(session, "main");
    const counted = await counts.read();
    expectFrames(counted, find(counted, "slow")?.calls ?? 0);
    expect(find(counted, "slow")?.calls).toBe(5);

    // To a recording, going back by openMSX's own means is like loading a state.
    await counts.start({ sample: false });
    await runTo(session, "main", 2);
    await session.link.emulator.command("reverse goback 0.03");
    expectFrames(await counts.read(), 2);
  });

  it("gives samples to their functions, and tells how much of a frame is used", async () => {
    const session = await bootChores();
    const counts = countsOf(session);
    const names = ["slow", "slow_outer", "quick_loop"];
    session.symbols.add([
      ...names.map((name): ProgramSymbol => [name, label(name)]),
      ["_inner", label("slow_inner")],
    ]);
    await session.states.save("start", undefined);
    const record = async (sample: boolean, frames: number): Promise<Counted<Msx>> => {
      await counts.start({ sample });
      await session.execution.frames({ count: frames, ...NO_LIMIT });
      return counts.read();
    };
    const exact = await record(false, 200);
    await session.states.load("start");
    const sampled = await record(true, 200);
    const share = (counted: Counted<Msx>, name: string): number =>
      (find(counted, name)?.time ?? 0) / counted.time;
    for (const name of ["slow", "quick", "one", "two"]) {
      expect(share(exact, name)).toBeCloseTo(
        (EACH_FRAME[name]?.[1] ?? 0) / (exact.time / 200) / CYCLES_PER_SECOND,
        3,
      );
      expect(Math.abs(share(sampled, name) / share(exact, name) - 1), name).toBeLessThan(0.25);
    }
    expect(find(sampled, "slow")?.calls).toBeUndefined();
    expect(exact.frames?.mean).toBeGreaterThan(share(exact, "slow"));
    expect(exact.frames?.max).toBeLessThan(0.5);
    expect(sampled.frames?.mean).toBeCloseTo(exact.frames?.mean ?? 0, 2);

    await session.machine.write("ram", label("hurried"), Uint8Array.of(1));
    await runTo(session, "main", 2);
    expect([(await record(false, 5)).frames, (await record(true, 5)).frames]).toEqual([undefined, undefined]);
  });
});
