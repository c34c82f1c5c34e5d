// With RETRO_RECORD_FORK, the first suite runs on the real fork and writes the recordings.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Order, STAND_IN } from "@retro/fork-replay";
import { describe, expect, test } from "vitest";
import { addressesOf, programCopy, useServer } from "./support/server.js";
import { useStandIn } from "./support/stand-in.js";

const standIn = useStandIn();
const client = useServer({ env: standIn.env });
const call: typeof client.call = (...args) => client.call(...args);
const recordFrom = process.env.RETRO_RECORD_FORK;

function launch(program: string, order: Order, options = {}): ReturnType<typeof call> {
  standIn.next(order);
  return call("launch", { program, backend: "dosbox-x", ...options });
}

const beside = (program: string, name: string): string => join(dirname(program), name);

async function guestFile(program: string, dos_path: string): Promise<string> {
  await call("file_get", { dos_path, local_path: beside(program, ".got"), overwrite: true });
  return readFileSync(beside(program, ".got"), "latin1");
}

async function putFile(program: string, dos_path: string, text: string): Promise<void> {
  writeFileSync(beside(program, ".put"), text);
  await call("file_put", { dos_path, local_path: beside(program, ".put") });
}

describe("as recorded", () => {
  test("a launch stops at the entry and at a breakpoint, steps over DOS, and has output and exit code", async () => {
    const entry = await launch(programCopy("FLOW.COM"), { recording: "flow", recordFrom });
    const at = addressesOf("FLOW.COM", entry);
    expect(entry).toMatchObject({
      reason: "entry",
      address: at("start"),
      emulator: "DOSBox-X remote-debug fork, heavy build (packed breakpoints, linear EIP)",
    });
    expect(await call("step")).toMatchObject({ address: at("second"), registers: { ax: "1234" } });
    await call("breakpoint_set", { address: at("print_site") });
    expect(await call("continue", { timeout: 40 })).toMatchObject({
      reason: "breakpoint",
      address: at("print_site"),
    });
    expect(await call("memory_read", { address: at("result"), length: 4 })).toMatchObject({
      data_hex: "78006400",
    });
    expect(await call("step_over", { timeout: 40 })).toMatchObject({ address: at("finish") });
    expect(await call("continue", { timeout: 40 })).toMatchObject({
      state: "exited",
      exit_code: 7,
      output: "flow done\r\n",
    });
  });

  test("a state brings registers, memory and files to another launch", async () => {
    const program = programCopy("FLOW.COM");
    const at = addressesOf("FLOW.COM", await launch(program, { recording: "save", recordFrom }));
    const { registers } = await call("continue", { until: at("finish"), timeout: 40 });
    await putFile(program, "SAVE.DAT", "level9");
    await call("state_save", { path: beside(program, ".state") });

    await launch(program, { recording: "load", recordFrom });
    expect(await call("state_load", { path: beside(program, ".state") })).toMatchObject({ registers });
    expect(await call("memory_read", { address: at("counter"), length: 1 })).toMatchObject({
      data_hex: "64",
    });
    expect(await guestFile(program, "SAVE.DAT")).toBe("level9");
    expect(await call("continue", { timeout: 40 })).toMatchObject({ exit_code: 7, output: "flow done\r\n" });
  });
});

describe.skipIf(recordFrom)("on a DOSBox-X that reports success and does nothing", () => {
  async function launchToSave(program: string, ignores?: Order["ignores"]): Promise<unknown> {
    const at = addressesOf("FLOW.COM", await launch(program, { recording: "save", ignores }));
    return (await call("continue", { until: at("finish"), timeout: 40 })).registers;
  }

  test("a save is an error, and what it cannot do names the alternative", async () => {
    const registers = await launchToSave(programCopy("FLOW.COM"), "savestate");
    await expect(call("state_save", { name: "a" })).rejects.toThrow(/wrote no state/);
    await expect(call("state_load", { name: "a" })).rejects.toThrow(/no state "a"/);
    await expect(call("step_back")).rejects.toThrow(/embedded.*state_save/);
    await expect(call("coverage", { action: "start" })).rejects.toThrow(/embedded.*log/);
    await expect(call("serial_send", { lines: { ri: true } })).rejects.toThrow(/embedded/);
    expect(await call("registers")).toMatchObject({ registers });
  });

  test("a load is an error, and leaves registers and files alone", async () => {
    const program = programCopy("FLOW.COM");
    await launchToSave(program);
    await call("state_save", { name: "a" });
    const { registers } = await launch(program, { recording: "load", ignores: "loadstate" });
    await putFile(program, "KEPT.TXT", "kept");
    await expect(call("state_load", { name: "a" })).rejects.toThrow(/reported success, but/);
    expect(await call("registers")).toMatchObject({ registers });
    expect(await guestFile(program, "KEPT.TXT")).toBe("kept");
  });
});

/**
 * The first release saved this on the replay: FLOW.COM, beside PRIVATE.TXT, stands at `finish`, and drive C
 * has gained SAVE.DAT. Only the stand-in's digest is brought up to date, and the two checksums with it.
 */
function releasedState(): Buffer {
  const digestOf = (text: string): string => createHash("sha256").update(text, "latin1").digest("hex");
  const lines = readFileSync(new URL("fixtures/v1-fork.state", import.meta.url), "latin1").split("\n");
  const build = digestOf(readFileSync(STAND_IN, "latin1")).slice(0, 12);
  lines[5] = `${lines[5]}`.replace(/(?<=DOSBox-X":"SHA-256 )\w+/, build);
  for (const at of [4, 1]) lines[at] = digestOf(lines.slice(at + 1).join("\n"));
  return Buffer.from(lines.join("\n"), "latin1");
}

test.skipIf(recordFrom)("a version 1 state goes on with its files, and leaves the user's alone", async () => {
  const program = programCopy("FLOW.COM");
  writeFileSync(beside(program, "NOTES.TXT"), "new");
  writeFileSync(beside(program, ".state"), releasedState());
  const at = addressesOf("FLOW.COM", await launch(program, { recording: "load" }, { write_back: true }));
  expect(await call("state_load", { path: beside(program, ".state") })).toMatchObject({
    address: at("finish"),
  });
  expect(await call("continue", { timeout: 40 })).toMatchObject({ exit_code: 7, output: "flow done\r\n" });
  expect(await guestFile(program, "SAVE.DAT")).toBe("level9");
  expect(await guestFile(program, "NOTES.TXT")).toBe("new");
  expect(await guestFile(program, "PRIVATE.TXT")).toBe("as it was");
  await call("quit");
  expect(readdirSync(dirname(program))).not.toContain("PRIVATE.TXT");
});
