import { once } from "node:events";
import { createRequire } from "node:module";
import { spawnOwned } from "@retro/core";
import { freePort, labelsOf } from "@retro/test-kit";
import { PNG } from "pngjs";
import { expect, onTestFinished, test } from "vitest";
import { addressesOf, hex4, programCopy, useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);
const offsetOf = labelsOf("QUIRKS.COM");

async function startAt(label: string, options = {}): Promise<ReturnType<typeof addressesOf>> {
  const entry = await call("launch", { program: programCopy("QUIRKS.COM"), ...options });
  await call("register_write", { values: { ip: offsetOf(label) } });
  return addressesOf("QUIRKS.COM", entry);
}

test("step_over follows a call that returns behind its inline data, and one that only fetches IP", async () => {
  const at = await startAt("inline_site");
  expect(await call("step_over")).toMatchObject({ address: at("after_inline") });
  expect(await call("step_over")).toMatchObject({ address: at("here") });
});

test("step_out passes 65,536 inner returns", async () => {
  const at = await startAt("busy_site");
  await call("step");
  expect(await call("step_out")).toMatchObject({ address: at("after_busy"), registers: { cx: "0000" } });
});

test("a program that traces itself counts the same traps when it is stepped", async () => {
  await startAt("self_trace");
  expect(await call("continue")).toMatchObject({ exit_code: 6 });
  await startAt("self_trace");
  expect(await call("step", { count: 200 })).toMatchObject({ exit_code: 6 });
});

test("steps, breakpoints and screenshots take no emulated time", async () => {
  await startAt("count_ticks", { cycles: 100 });
  const { exit_code } = await call("continue");

  const at = await startAt("count_ticks", { cycles: 100 });
  await call("breakpoint_set", { address: at("turn"), condition: "ax % 500 == 499" });
  await call("continue");
  await client.image("screenshot");
  await call("breakpoint_delete");
  expect(await call("step", { count: 100_000, timeout: 50 })).toMatchObject({ state: "exited", exit_code });
});

test("reading video memory leaves the VGA latches alone", async () => {
  const at = await startAt("latch_copy");
  await call("continue", { until: at("latched") });
  expect(await call("memory_read", { address: "A000:0100", length: 1 })).toMatchObject({ data_hex: "00" });
  expect(await call("continue")).toMatchObject({ exit_code: 0xff });
});

test("a change of the direction flag is obeyed, and one of the trap flag refused", async () => {
  const at = addressesOf("FLOW.COM", await call("launch", { program: programCopy("FLOW.COM") }));
  await call("continue", { until: at("rep_site") });
  await call("register_write", { values: { df: 1, di: "2000" } });
  expect(await call("step")).toMatchObject({ registers: { di: "1FFF" } });
  await expect(call("register_write", { values: { ax: 1, tf: 1 } })).rejects.toThrow(/trap flag/);
  expect(await call("registers")).toMatchObject({ registers: { ax: "1255" } });
});

test("a watchpoint sees what DOS writes, and names the instruction for the program's own writes", async () => {
  const at = addressesOf("FLOW.COM", await call("launch", { program: programCopy("FLOW.COM") }));
  await call("breakpoint_set", { address: at("result"), kind: "write" });
  await call("breakpoint_set", { address: "B800:0000", kind: "write", condition: "byte[0xB8000] == 'f'" });
  // Fetching code is not reading it.
  await call("breakpoint_set", { address: at("start"), kind: "read", length: 100 });
  expect(await call("continue")).toMatchObject({ ids: [1], access: { by: at("after_factorial") } });
  expect(await call("continue")).toMatchObject({ ids: [2], address: expect.stringMatching(/^F000:/) });
  expect(await call("step_out")).toMatchObject({ address: at("finish") });
});

test("the mouse lands on the pixel that the screenshot shows", async () => {
  const at = await startAt("await_click");
  await call("continue", { until: at("polling") });
  await call("continue", { until: at("clicked"), timeout: 0 });
  const { stop, delivered } = await call("mouse", { x: 327, y: 160, button: "right" });
  // In text mode the driver counts eight to a cell, both ways.
  expect([delivered, stop]).toMatchObject([
    true,
    { registers: { bx: "0002", cx: hex4(40 * 8), dx: hex4(10 * 8) } },
  ]);
  await expect(call("mouse", { x: 640, y: 0 })).rejects.toThrow(/640 by 400/);
});

test("32-bit code is shown and addressed through its selectors", async () => {
  await startAt("protected");
  const report = await call("step_over", { count: 14 });
  const address = `0008:${hex4(offsetOf("spin_32"))}`;
  expect(report).toMatchObject({ address, registers: { eax: "12340010", ds: "0010" } });
  const { instructions } = await call("disassemble", {
    address: `8:${hex4(offsetOf("in_32_bits"))}`,
    count: 1,
  });
  expect(instructions).toMatchObject([{ text: "mov eax, 12340010h" }]);
  await call("breakpoint_set", { address });
  expect(await call("continue")).toMatchObject({ reason: "breakpoint", address });
  await expect(call("memory_read", { address: "0040:0000" })).rejects.toThrow(/0040 is not a valid selector/);
});

test("a divide error stops at its handler", async () => {
  await startAt("divide_by_zero");
  await call("breakpoint_set", { interrupt: 0 });
  expect(await call("continue")).toMatchObject({ reason: "interrupt", interrupt: "0x00" });
  expect((await call("stack", { count: 1 })).entries).toMatchObject([
    { value: hex4(offsetOf("divide_by_zero") + 2) },
  ]);
});

test("a reboot ends the run without an exit code, and the machine can still be looked at", async () => {
  await startAt("reboot");
  const report = await call("continue");
  expect(report).toMatchObject({ state: "exited", note: expect.stringContaining("rebooted") });
  expect(report).not.toHaveProperty("exit_code");
  expect((await client.image("screenshot")).facts).toMatchObject({ width: 640 });
});

test.each([
  ["cga", 640, 400],
  ["hercules", 640, 350],
  ["vgaonly", 720, 400],
])("%s has a screen", async (machine, width, height) => {
  await call("launch", { program: programCopy("FLOW.COM"), machine, stop_on_entry: false, timeout: 40 });
  expect((await call("screen")).text).toEqual(["flow done", ...Array(24).fill("")]);
  expect(PNG.sync.read((await client.image("screenshot")).png)).toMatchObject({ width, height });
});

test("a stop that happened between calls is reported, not run past", async () => {
  const at = addressesOf("FLOW.COM", await call("launch", { program: programCopy("FLOW.COM"), cycles: 100 }));
  await call("register_write", { values: { ip: labelsOf("FLOW.COM")("tick_site") } });
  await call("breakpoint_set", { address: at("after_ticks") });
  expect(await call("continue", { timeout: 0 })).toMatchObject({ state: "running" });
  await expect.poll(() => call("breakpoint_list")).toMatchObject({ breakpoints: [{ hits: 1 }] });
  expect(await call("continue")).toMatchObject({
    address: at("after_ticks"),
    note: expect.stringContaining("nothing was run"),
  });
  expect(await call("continue")).toMatchObject({ exit_code: 7 });
});

test("cancelling a counted step stops it", async () => {
  await startAt("race");
  const cancel = new AbortController();
  const stepping = call(
    "step",
    { count: 1_000_000, timeout: 50 },
    { signal: cancel.signal, onProgress: () => cancel.abort() },
  );
  await expect(stepping).rejects.toThrow();
  await expect.poll(() => call("status")).toMatchObject({ state: "stopped", reason: "pause" });
});

test("attach works on the emulator's own command", async () => {
  const command = createRequire(import.meta.url).resolve("@retro/dosbox-embedded/command");
  const [port, qmp_port] = [await freePort(), await freePort()];
  const flags = [command, programCopy("FLOW.COM"), "--gdb", `${port}`, "--qmp", `${qmp_port}`];
  const child = await spawnOwned(process.execPath, flags, { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => child.kill());
  await once(child.process.stdout ?? child.process, "data");
  expect(await call("attach", { port, qmp_port })).toMatchObject({
    backend: "embedded",
    reason: "entry",
    program: { name: "FLOW.COM" },
  });
  const { window } = await call("window");
  expect(await call("status")).toMatchObject({ window: expect.stringContaining(String(window)) });
  expect(await call("continue")).toMatchObject({ exit_code: 7, output: "flow done\r\n" });
});
