import { expect, test } from "vitest";
import { fakeMachine } from "./fake.js";

const ran = (...addresses: number[]) => addresses.map((address) => ({ address, length: 2 }));

test("a baseline's code is left out, and a range stays in its bank", async () => {
  const { coverage, target } = fakeMachine({ names: { plot: 0x100 } });
  await coverage.start("idle");
  target.counted = { executed: ran(0), functions: [{ address: 0, calls: 9, time: 1 }], time: 1 };
  await coverage.start();
  target.counted = {
    executed: ran(0x100, 0, 0xfe, 0xfc),
    functions: [
      { address: 0, calls: 9, time: 1 },
      { address: 0xfc, calls: 1, time: 6 },
      { address: 0x100, calls: 5, time: 2 },
    ],
    time: 10,
    frames: { count: 3, mean: 1 / 3, max: 0.5 },
  };
  expect(await coverage.read()).toMatchObject({
    name: "1",
    recording: true,
    note: expect.stringContaining("idle"),
  });
  expect(await coverage.stop({ baseline: ["idle"] })).toMatchObject({
    recording: false,
    instructions: 3,
    functions: [
      { symbol: "plot", calls: 5, share: 0.2 },
      { address: "00FC", share: 0.6 },
    ],
    ranges: [
      { address: "00FC", length: 4 },
      { address: "0100", length: 2 },
    ],
    frame_use: { frames: 3, mean: 0.3333, max: 0.5 },
  });
});

test("samples put the slowest function first", async () => {
  const { coverage, target } = fakeMachine();
  await coverage.start("quick", { sample: true });
  target.counted = {
    executed: ran(1, 9),
    functions: [
      { address: 1, time: 1 },
      { address: 9, time: 3 },
    ],
    time: 4,
  };
  expect(await coverage.stop()).toMatchObject({
    sample: true,
    functions: [{ share: 0.75, calls: undefined }, { share: 0.25 }],
  });
});

test("recordings outlast a run, and compare only within one build", async () => {
  const recordings = new Map();
  const first = fakeMachine({ recordings });
  await first.coverage.start("before");
  await first.coverage.finish();
  expect((await fakeMachine({ recordings }).coverage.read()).name).toBe("before");
  const { coverage } = fakeMachine({ recordings, program: "OTHER" });
  await coverage.start("after");
  await expect(coverage.stop({ baseline: ["before"] })).rejects.toThrow("is of GAME, and this is OTHER");
  expect((await coverage.read()).recording).toBe(true);
});
