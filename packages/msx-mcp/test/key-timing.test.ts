import { Desk, parseInput, readSettings } from "@retro/msx-machine";
import { guestProgram, labelsOf, temporaryFolder } from "@retro/test-kit";
import { expect, onTestFinished, test } from "vitest";
import { hasOpenMsx, privateEnv } from "./support/server.js";

const SCNCNT = 0xf3f6;
const KEY_LOG = 0x8000;
const KEY_A = [{ row: 2, mask: 0x40 }];

async function boot(cartridge: string): Promise<Desk> {
  const desk = new Desk(readSettings({ ...process.env, ...privateEnv(temporaryFolder(onTestFinished)) }));
  onTestFinished(() => desk.close());
  await desk.local.boot({ cartridge: guestProgram(cartridge) });
  return desk;
}

test.runIf(hasOpenMsx)("a key arrives once, wherever in the BIOS's scan it goes down", async () => {
  const desk = await boot("EDITOR.ROM");
  await desk.local.use(({ machine }) =>
    machine.frozen(async () => {
      const countdown = async (): Promise<number> => (await machine.read("ram", SCNCNT, 1)).readUInt8();
      const phases = 10;
      await machine.pressKey(KEY_A);
      for (let phase = 0; phase < phases; phase++) {
        // Long enough for the repeat delay to run out.
        await machine.elapse(30);
        while ((await countdown()) !== 1) await machine.elapse(0.5);
        while ((await countdown()) === 1) await machine.elapse(0.02);
        await machine.elapse(phase * 0.01);
        await machine.pressKey(KEY_A);
      }
      const end = (await machine.read("ram", labelsOf("EDITOR.ROM")("log_end"), 2)).readUInt16LE();
      expect(end - KEY_LOG).toBe(phases + 1);
    }),
  );
});

test.runIf(hasOpenMsx)(
  "a running game sees every held frame, wherever in a frame the call comes",
  async () => {
    const desk = await boot("BALL.ROM");
    await desk.local.use((session) =>
      session.machine.frozen(async () => {
        const { machine } = session;
        const counter = labelsOf("BALL.ROM")("fire_frames");
        await machine.elapse(30);
        const seen = new Set<number>();
        for (let phase = 0; phase < 60; phase++) {
          await machine.write("ram", counter, Uint8Array.of(0));
          await machine.elapse(phase / 60);
          await session.input(parseInput(["JOY_A"], "international"), 2);
          await machine.elapse(2);
          seen.add((await machine.read("ram", counter, 1)).readUInt8());
        }
        expect([...seen]).toEqual([2]);
      }),
    );
  },
);
