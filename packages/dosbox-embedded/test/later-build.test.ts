import { readFileSync } from "node:fs";
import { commandTail, openProgram } from "@retro/dos-files";
import { guestProgram } from "@retro/test-kit";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Machine } from "../src/machine/machine.js";

type Script = Generator<void, void, void>;

/** Runs a machine in this thread. The script goes on at each stop, and the machine ends with it. */
async function drive(
  prepare: (machine: Machine) => void,
  script: (machine: Machine) => Script,
): Promise<void> {
  const { Machine } = await import("../src/machine/machine.js");
  const { drive, dosName } = await openProgram(guestProgram("DIARY.COM"));
  const options = { drive, dosName, tail: commandTail(""), machine: "svga_s3", cycles: 10_000 };
  const { now } = Date;
  let steps: Script | undefined;
  let end: { failure?: unknown } | undefined;
  const machine = await Machine.load(options, {
    stopped() {},
    serve(wait) {
      if (!wait) return;
      try {
        steps ??= script(machine);
        if (!end && !steps.next().done) return;
        end ??= {};
      } catch (failure) {
        end = { failure };
      }
      throw new Error("The script has ended.");
    },
  });
  prepare(machine);
  expect(() => machine.run()).toThrow("The script has ended.");
  Date.now = now;
  if (end?.failure) throw end.failure;
}

function* run({ control }: Machine, instructions: number): Script {
  let left = instructions;
  yield control.resume({ reason: "step", hasArrived: () => left-- === 0 });
}

function* load({ control, states }: Machine, state: Buffer): Script {
  states.stage(state);
  yield control.depart(states.takeStaged());
  expect(control.stop).toEqual({ reason: "pause" });
}

test("a build with another hook, part and reservation loads older states, and runs on the same", async () => {
  const released = readFileSync(new URL("fixtures/v1-waiting.state", import.meta.url));
  const states: Buffer[] = [released.subarray(released.indexOf('{"format"'))];
  const futures: string[] = [];
  await drive(
    () => {},
    function* (machine) {
      yield* run(machine, 5000);
      states.push(machine.states.save());
      for (const state of states) {
        yield* load(machine, state);
        yield* run(machine, 50_000);
        futures.push(machine.fingerprint());
      }
    },
  );

  vi.resetModules();
  vi.doMock("../src/emulator/build.js", async (original) => {
    const build = await original<typeof import("../src/emulator/build.js")>();
    return { ...build, INTERCEPTED: ["MIXER_MixData", "DOS_OpenFile", ...build.INTERCEPTED] };
  });
  onTestFinished(() => void vi.doUnmock("../src/emulator/build.js"));
  const device = { volume: 7, buffer: 0, slices: 0 };
  await drive(
    ({ dosbox, timeline }) => {
      dosbox.pointerTo(0, 0, () => {});
      dosbox.reservations.reserve("samples", 0x4_0000, (address) => {
        device.buffer = address;
        dosbox.heap.bytes.fill(0xaa, address, address + 0x4_0000);
      });
      timeline.register("mixer", {
        save: () => device.volume,
        restore(volume) {
          device.volume = volume;
        },
      });
      timeline.observe("CPU_Core_Normal_Run", () => device.slices++);
    },
    function* (machine) {
      for (const [index, state] of states.entries()) {
        Object.assign(device, { volume: 0, slices: 0 });
        yield* load(machine, state);
        expect(device).toMatchObject({ volume: 7, slices: 0 });
        yield* run(machine, 50_000);
        expect(machine.fingerprint()).toBe(futures[index]);
        expect(device.slices).toBeGreaterThan(0);
        yield machine.control.depart(() => machine.stepBack.begin(52_000));
        expect(machine.control.stop).toMatchObject({ reason: "back", steps: 52_000 });
      }
    },
  );
});
