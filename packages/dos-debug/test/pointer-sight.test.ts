import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gearingOf, type Pair } from "../src/pointer-sight.js";

const [width, height] = [320, 200];
const STEP: Pair = [64, 40];

/** A black screen with a white square at each place. */
function picture(...places: Pair[]) {
  const data = new Uint8Array(width * height * 4);
  for (const [x, y] of places) {
    for (let line = y; line < y + 6; line++)
      data.fill(255, (line * width + x) * 4, (line * width + x + 6) * 4);
  }
  return { width, height, data };
}

test("a pointer's speed and fence are measured beside a blinking cursor", () => {
  const speed = fc.constantFrom(0.25, 0.5, 1, 2);
  fc.assert(
    fc.property(speed, speed, fc.constantFrom(0, 8), (across, down, fence) => {
      const at = (steps: number): Pair => [fence + steps * STEP[0] * across, fence + steps * STEP[1] * down];
      expect(gearingOf(picture(at(0)), picture(at(1), [10, 190]), picture(at(2)), STEP)).toEqual({
        scale: [across, down],
        origin: [fence, fence],
        sure: true,
      });
    }),
    { ...SEEDED, numRuns: 20 },
  );
});

test("sprites are not surely a pointer, and a still screen has none", () => {
  const crowd = (shift: number): Pair[] => [40, 100, 160, 220].map((x) => [x + shift, 150]);
  const moving = gearingOf(
    picture(),
    picture([64, 40], ...crowd(10)),
    picture([128, 80], ...crowd(20)),
    STEP,
  );
  expect(moving?.sure).toBe(false);
  expect(gearingOf(picture([9, 9]), picture([9, 9]), picture([9, 9]), STEP)).toBeUndefined();
});
