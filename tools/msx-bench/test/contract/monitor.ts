import { expect, test } from "vitest";
import { bloadFile, type Pair } from "../helpers.js";

const PAGE_1 = 0x4000;

/** What every monitor does. `ram` is the start of 256 free bytes in page 2. */
export function monitorContract(pair: Pair, ram: number): void {
  const counter = ram + 0x80;
  const at = [counter & 0xff, counter >> 8];
  const count = async (): Promise<number> =>
    (await pair.host.read("local", "ram", counter, 2)).readUInt16LE();

  const load = (code: number[], execute: string): Promise<unknown> =>
    pair.host.agent("app_load", { path: bloadFile(pair.host, ram, Buffer.from(code)), execute });

  test("a routine is loaded and called once", async () => {
    await pair.host.write("local", "ram", counter, Buffer.of(6, 0));
    // LD HL,counter; INC (HL); RET
    await load([0x21, ...at, 0x34, 0xc9], "call");
    expect(await count()).toBe(7);
    expect(await pair.host.agent("status")).toMatchObject({ state: "idle" });
  });

  test("a program runs, pauses, resumes and stops", async () => {
    const { host, msx } = pair;
    const staysAt = async (): Promise<number> => {
      const value = await count();
      await msx.hurryFor(0.1);
      expect(await count()).toBe(value);
      return value;
    };
    // LD IX,1234h; loop: LD HL,(counter); INC HL; LD (counter),HL; JR loop
    await load([0xdd, 0x21, 0x34, 0x12, 0x2a, ...at, 0x23, 0x22, ...at, 0x18, 0xf7], "run");
    expect(await host.agent("cpu_snapshot")).toMatchObject({ hook_sp: expect.any(String) });
    await expect(host.agent("slot_select", { page: 1, slot_id: "0" })).rejects.toThrow("Call msx_agent_stop");
    expect(await host.agent("pause")).toEqual({ state: "paused" });
    const paused = await staysAt();
    expect(await host.agent("resume")).toEqual({ state: "running" });
    await expect.poll(count).not.toBe(paused);
    expect(await host.agent("stop")).toEqual({ state: "idle" });
    await staysAt();
  });

  test("slots and mapper segments are selected", async () => {
    const { host, msx } = pair;
    await host.agent("slot_select", { page: 1, slot_id: "0" });
    expect(await host.read("agent", "ram", PAGE_1, 64)).toEqual(
      await host.read("local", "ram", PAGE_1, 64, { slot: "0" }),
    );
    await host.agent("slot_select", { page: 1, slot_id: "3-2" });
    await host.agent("mapper_select", { page: 1, segment: 9 });
    await host.write("agent", "ram", PAGE_1, Buffer.from("nine"));
    expect(String(await msx.emulator.read("Main RAM", 9 * 0x4000, 4))).toBe("nine");
  });

  test("a segment that is the monitor's, or that wraps round, is refused", async () => {
    const { host, msx } = pair;
    const segments = Number(await msx.emulator.command("debug size {Main RAM}")) / 0x4000;
    const ninth = (): Promise<Buffer> => msx.emulator.read("Main RAM", 9 * 0x4000, 0x4000);
    const before = await ninth();
    const select = (segment: number): Promise<unknown> => host.agent("mapper_select", { page: 1, segment });
    await expect(select(segments + 9)).rejects.toThrow(
      `no segment ${segments + 9}: it shows the same RAM as 9`,
    );
    for (const segment of [0, segments]) await expect(select(segment)).rejects.toThrow("the monitor runs in");
    expect(String(await host.read("agent", "ram", PAGE_1, 4))).toBe("nine");
    expect((await ninth()).equals(before)).toBe(true);
    await host.agent("slot_select", { page: 1, slot_id: "0" });
    await expect(select(5)).rejects.toThrow("Select the mapper's slot");
    await host.agent("slot_select", { page: 1, slot_id: "3-2" });
  });
}
