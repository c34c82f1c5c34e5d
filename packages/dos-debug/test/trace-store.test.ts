import { expect, it } from "vitest";
import type { Point } from "../src/backends/backend.js";
import { TraceStore } from "../src/backends/stub/trace-store.js";
import { machineWith, realMode } from "./support/machine.js";

it("counts the hits past its cap, and has room again once cleared", async () => {
  const store = new TraceStore(5);
  const point: Point = { id: 1, kind: "execute", address: 0, length: 1, log: ["cx", "byte[9]"] };
  const hit = (ecx: number) =>
    store.record(machineWith(realMode(), Buffer.alloc(0)), realMode({ ecx }), point);
  for (const cx of [1, 2, 3]) await hit(cx);
  expect(await store.read(1, 1, 9)).toEqual({ total: 2, dropped: 1, rows: [[2, null]] });
  await store.discard(1);
  await hit(4);
  expect(await store.read(1, 0, 9)).toEqual({ total: 1, dropped: 0, rows: [[4, null]] });
});
