import { SEEDED } from "@retro/test-kit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { OverwrittenPages } from "../src/history/overwritten-pages.js";

it("gives every snapshot its own bytes back, whatever was written or appended since", () => {
  const write = fc.record({ at: fc.nat(70_000), length: fc.integer({ min: 1, max: 6000 }) });
  fc.assert(
    fc.property(fc.array(fc.option(write, { freq: 3 }), { maxLength: 30, size: "max" }), (steps) => {
      let [buffer, pages, size] = [new Uint8Array(80_000), new OverwrittenPages(), 60_001];
      const snapshots: [() => Uint8Array, Uint8Array][] = [];
      for (const [index, step] of steps.entries()) {
        if (!step) {
          snapshots.push([pages.snapshot(buffer.subarray(0, size)), buffer.slice(0, size)]);
          continue;
        }
        if (!pages.preserve(buffer.subarray(0, size), step.at, step.length))
          [buffer, pages] = [buffer.slice(), new OverwrittenPages()];
        buffer.fill(index + 1, step.at, step.at + step.length);
        size = Math.max(size, step.at + step.length);
      }
      for (const [read, bytes] of snapshots) expect(Buffer.compare(read(), bytes)).toBe(0);
    }),
    SEEDED,
  );
});
