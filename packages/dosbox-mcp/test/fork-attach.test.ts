import { dirname } from "node:path";
import { labelsOf } from "@retro/test-kit";
import { describe, expect, test } from "vitest";
import { FORK, startFork } from "./support/emulators.js";
import { addressesOf, programCopy, useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);

async function forkAtPrompt(...autoexec: string[]) {
  const { child, ...ports } = await startFork(dirname(programCopy("FLOW.COM")), ...autoexec);
  const look = async () => {
    await call("attach", ports);
    const { text } = await call("screen");
    await call("quit");
    return (text as string[]).findLast(Boolean);
  };
  await expect.poll(() => look().catch(String), { interval: 200 }).toBe("C:\\>");
  return ports;
}

describe.runIf(FORK)("attaching to DOSBox-X", () => {
  test("a typed command stops at its entry, its exit is seen, and the ports are warned about", async () => {
    const ports = await forkAtPrompt();
    const entry = await call("attach", { ...ports, command: "flow" });
    expect(entry).toMatchObject({ reason: "entry", registers: { ip: "0100" }, program: { name: "FLOW" } });
    expect(entry.warnings).toContainEqual(expect.stringContaining("every network interface"));
    expect(await call("continue", { until: "image+5A" })).toMatchObject({
      address: addressesOf("FLOW.COM", entry)("bump"),
    });
    await expect(call("file_get", { dos_path: "FLOW.COM", local_path: "unused" })).rejects.toThrow(
      /out of reach/,
    );
    await expect(call("register_write", { values: { df: 1 } })).rejects.toThrow(/direction flag/);
    await expect(call("mouse", { x: 1, y: 1 })).rejects.toThrow(/cannot place the pointer/);
    expect(await call("continue")).toMatchObject({
      state: "exited",
      exit_code: 7,
      note: expect.stringContaining("not captured"),
    });
    expect(await call("attach", { ...ports, command: "flow" })).toMatchObject({ reason: "entry" });
  });

  test("quit leaves a running program as it was found", async () => {
    const ports = await forkAtPrompt();
    const at = addressesOf("FLOW.COM", await call("attach", { ...ports, command: "flow" }));
    await call("register_write", { values: { ip: labelsOf("FLOW.COM")("echo_keys") } });
    const memory = async () => [
      await call("memory_read", { address: 0, length: 0x400 }),
      await call("memory_read", { address: at("start"), length: 200 }),
    ];
    const before = await memory();
    await call("breakpoint_set", { address: at("finish") });
    await call("breakpoint_set", { interrupt: 0x21 });
    expect(await call("continue", { timeout: 0.1 })).toMatchObject({ state: "running" });
    expect(await call("quit")).toEqual({ ended: true });

    expect(await call("attach", ports)).toMatchObject({ reason: "pause", program: { name: "FLOW" } });
    expect(await memory()).toEqual(before);
    await expect(call("attach", { ...ports, command: "flow" })).rejects.toThrow(/FLOW is running/);
    await call("attach", ports);
    await call("send_keys", { keys: "ESC" });
    expect(await call("continue")).toMatchObject({ exit_code: 7 });
  });

  test("a command waits for DOS to be ready", async () => {
    const { child, ...ports } = await startFork(dirname(programCopy("FLOW.COM")));
    expect(await call("attach", { ...ports, command: "flow" })).toMatchObject({
      reason: "entry",
      program: { name: "FLOW" },
    });
  });

  test("a command that starts nothing is an error", async () => {
    await expect(call("attach", { ...(await forkAtPrompt()), command: "none" })).rejects.toThrow(
      /started no program/,
    );
  });

  test("it breaks above 64 KB, and in ROM if it is a heavy build", async () => {
    const entry = await call("attach", { ...(await forkAtPrompt("loadfix")), command: "flow" });
    expect(Number.parseInt(`${entry.address}`, 16)).toBeGreaterThan(0x1000);
    const at = addressesOf("FLOW.COM", entry);
    await call("register_write", { values: { dx: 5 } });
    expect(await call("continue", { until: at("bump") })).toMatchObject({
      address: at("bump"),
      registers: { dx: "0005" },
    });
    const inRom = call("breakpoint_set", { address: "F000:D100" });
    const isPlain = `${entry.emulator}`.includes("plain build");
    await (isPlain ? expect(inRom).rejects.toThrow(/Break on the interrupt instead/) : inRom);
  });
});
