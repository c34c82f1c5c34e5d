import { deferred } from "@retro/core";
import { mapRegisters } from "@retro/x86";
import { expect, it } from "vitest";
import type { Backend, Point } from "../src/backends/backend.js";
import { Breakpoints } from "../src/breakpoints.js";
import { realModeState } from "../src/cpu.js";
import { Symbols } from "../src/symbols/symbols.js";
import { Traces } from "../src/traces.js";

it("accounts for a stop that comes before the back end has confirmed the breakpoint", async () => {
  const [sent, confirmed] = [deferred<void>(), deferred<void>()];
  let armed: readonly Point[] = [];
  const backend = {
    async setPoints(points) {
      armed = points;
      if (points.length < 2) return;
      sent.resolve();
      await confirmed.promise;
    },
  } as Backend;
  const breakpoints = new Breakpoints(
    backend,
    async (linear) => ({
      linear: Number(linear),
      far: undefined,
    }),
    new Symbols(),
    new Traces(backend),
  );
  await breakpoints.setUntil(0x500);

  const setting = breakpoints.set({ address: 0 });
  await sent.promise;
  const clearing = breakpoints.setUntil(undefined);
  const attributing = breakpoints.attribute({ reason: "breakpoint" }, realModeState(mapRegisters(() => 0)));
  confirmed.resolve();
  await Promise.all([setting, clearing]);
  expect(await attributing).toMatchObject({ ids: [1] });
  expect(armed).toMatchObject([{ address: 0 }]);
});
