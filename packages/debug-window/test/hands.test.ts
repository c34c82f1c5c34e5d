import type { Gesture } from "@retro/debugger";
import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Hands } from "../src/hands.js";

test("whatever a person does, and whenever the CPU stops or lags, presses and releases alternate", async () => {
  const down = fc.boolean();
  const gesture = fc.oneof<fc.Arbitrary<Gesture | undefined>[]>(
    fc.record({ type: fc.constant("key"), code: fc.constantFrom("KeyA", "ShiftLeft", "left"), down }),
    fc.record({ type: fc.constantFrom("button", "joystick"), code: fc.constant("left"), down }),
    fc.constant(undefined),
  );
  const moment = fc.record({ gesture, running: fc.boolean(), busy: fc.constantFrom(false, false, true) });
  await fc.assert(
    fc.asyncProperty(fc.array(moment, { size: "medium" }), async (moments) => {
      const held = new Set<string>();
      let now = { running: true, busy: false };
      const busy = new Error("busy");
      const hands = new Hands(
        {
          countsAtRest: ({ code }) => code === "ShiftLeft",
          async perform(press) {
            if (!("down" in press)) throw new Error("Nothing was moved.");
            if (press.down && now.busy) throw busy;
            if (press.down) expect(now.running || press.code === "ShiftLeft").toBe(true);
            expect(held.delete(press.type + press.code)).toBe(!press.down);
            if (press.down) held.add(press.type + press.code);
          },
        },
        () => now.running,
      );
      for (const { gesture, ...state } of moments) {
        now = state;
        await (gesture ? hands.perform(gesture) : hands.letGo()).catch((error: unknown) =>
          expect(error).toBe(busy),
        );
      }
      await hands.letGo();
      expect([...held]).toEqual([]);
    }),
    SEEDED,
  );
});
