import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { guestProgram, labelsOf } from "@retro/test-kit";
import type { TestClient } from "@retro/test-kit/client";
import { expect, test } from "vitest";
import { programCopy } from "./server.js";

/** States and serial ports, on every back end that can launch a program. */
export function reversingContract(client: TestClient, backend: string): void {
  const call: TestClient["call"] = (...args) => client.call(...args);
  const launch = async (name: string, program = programCopy(name)) => {
    await call("launch", { program, backend });
    await call("symbols_load", { path: guestProgram(name.replace(/\.\w+/, ".SYM")) });
    return program;
  };

  test("serial bytes arrive whole both ways, and a state takes open files, output and the end back", async () => {
    const copy = join(dirname(await launch("RELAY.COM")), "copy");
    const log = async () => {
      await call("file_get", { dos_path: "RELAY.LOG", local_path: copy });
      return readFileSync(copy);
    };
    const bytes = Buffer.from(Array.from({ length: 1024 }, (_, index) => index));
    await call("memory_write", { address: "remaining", data_hex: "0504" });
    await call("continue", { until: "next_byte" });
    expect(await call("serial_send", { text: "Hello" })).toMatchObject({ bytes: 5, state: "stopped" });
    await call("continue", { timeout: 0 });
    expect(await call("serial_read", { text: "hELLO", timeout: 40 })).toMatchObject({
      text: "hELLO",
      matched: "hELLO",
    });
    await call("state_save", { name: "greeted" });
    expect(await call("status")).toMatchObject({ state: "running" });

    await call("serial_send", { data_hex: bytes.toString("hex"), timeout: 40 });
    const end = { state: "exited", exit_code: 0, output: "ready\r\n" };
    expect(await call("continue", { timeout: 40 })).toMatchObject(end);
    // A path that cannot be written loses nothing.
    await expect(call("serial_read", { path: dirname(copy) })).rejects.toThrow(/is a folder/);
    let reply = "";
    const readOn = async () => (reply += (await call("serial_read")).data_hex);
    await expect.poll(readOn).toBe(Buffer.from(bytes.map((byte) => byte ^ 0x20)).toString("hex"));
    await call("state_save", { name: "ended" });

    expect(await call("state_load", { name: "greeted" })).toMatchObject({ state: "stopped" });
    expect(`${await log()}`).toBe("Hello");
    await call("memory_write", { address: "remaining", data_hex: "0100" });
    await call("serial_send", { text: "é" });
    expect(await call("continue", { timeout: 40 })).toMatchObject(end);
    expect((await log()).toString("latin1")).toBe("Hello\x82");
    expect(await call("state_load", { name: "ended" })).toMatchObject(end);
    expect((await log()).subarray(5)).toEqual(bytes);
    await expect(call("serial_read", { port: 9 })).rejects.toThrow(/1 is COM1/);
  });

  test("a state from a wait for a key goes on after the end, or is refused", async () => {
    await launch("FLOW.COM");
    await call("register_write", { values: { ip: labelsOf("FLOW.COM")("echo_keys") } });
    for (const [name, code] of Object.entries({ bios: "b400cd16", dos: "b408cd21" })) {
      await call("memory_write", { address: "echo_keys", data_hex: code });
      await call("continue", { timeout: 0 });
      await expect.poll(async () => (await call("status")).address).toMatch(/^F000/);
      await call("pause");
      const refusal = await call("state_save", { name }).then(() => undefined, String);
      if (refusal)
        return expect([backend, name, refusal]).toEqual([
          "dosbox-x",
          "dos",
          expect.stringContaining("step_out"),
        ]);
      await call("send_keys", { keys: "ESC" });
      expect(await call("continue")).toMatchObject({ exit_code: 7 });
      await call("state_load", { name });
      await call("send_keys", { text: "k" });
      expect(await call("continue", { until: "echo_keys" })).toMatchObject({
        registers: { dx: expect.stringMatching(/6B$/) },
      });
    }
  });

  test("a state file serves a later launch, and a named one another build", async () => {
    const program = await launch("FLOW.COM");
    const path = join(dirname(program), ".states", "à part.state");
    const { registers } = await call("continue", { until: "after_factorial" });
    await call("state_save", { name: "computed", path });

    await launch("FLOW.COM", program);
    await call("file_put", { dos_path: "NEW\\LATER.TXT", local_path: program });
    expect(await call("state_load", { name: "file", path })).toMatchObject({
      registers,
      symbol: "after_factorial",
    });
    await expect(call("file_get", { dos_path: "NEW\\LATER.TXT", local_path: `${path}.txt` })).rejects.toThrow(
      /no file/,
    );
    expect(await call("continue")).toMatchObject({ exit_code: 7, output: "flow done\r\n" });

    writeFileSync(program, readFileSync(program).fill(0x35, 1, 2));
    await launch("FLOW.COM", program);
    await expect(call("state_load", { path: program })).rejects.toThrow(/not a saved state/);
    const { psp, blocks } = await call("memory_map");
    const { address } = psp as { address: string };
    expect(blocks).toContainEqual(expect.objectContaining({ address, kind: "program", owner: address }));
    expect(await call("step")).toMatchObject({
      registers: { ax: "1235", ip: `0${labelsOf("FLOW.COM")("second").toString(16)}` },
    });
    expect(await call("state_load", { name: "Computed" })).toMatchObject({
      registers,
      note: expect.stringMatching(/own FLOW\.COM, another build/),
    });
    await call("file_get", { dos_path: "FLOW.COM", local_path: `${path}.com` });
    expect(readFileSync(`${path}.com`)).toEqual(readFileSync(guestProgram("FLOW.COM")));
  });

  test("a state has none of the user's other files, rolls none back, and takes back serial data", async () => {
    const program = programCopy("DIARY.COM");
    const beside = (name: string): string => join(dirname(program), name);
    const files = { "SOURCE.TXT": "123", "PRIVATE.TXT": "private", "NOTES.TXT": "old" };
    for (const [name, text] of Object.entries(files)) writeFileSync(beside(name), text);
    await launch("DIARY.COM", program);
    await call("memory_write", { address: "stir", data_hex: "b90100c3" });
    await call("send_keys", { text: "x" });
    await call("continue", { until: "stirred", timeout: 40 });
    const path = beside(".state");
    await call("state_save", { path });
    await call("breakpoint_set", { address: "finish" });
    await call("state_save", { name: "quick" });
    for (const _ of [1, 2]) {
      await call("state_load", { name: "quick" });
      await call("send_keys", { text: "a", keys: ["ESC"] });
      await call("continue", { timeout: 40 });
    }
    expect(await call("serial_read")).toMatchObject({ text: "xa" });

    await call("quit");
    rmSync(beside("PRIVATE.TXT"));
    for (const name of ["SOURCE.TXT", "NOTES.TXT"]) writeFileSync(beside(name), "new");
    await call("launch", { program, backend, write_back: true });
    expect(await call("state_load", { path })).toMatchObject({
      note: expect.stringContaining("own SOURCE.TXT"),
    });
    await expect(call("file_get", { dos_path: "PRIVATE.TXT", local_path: beside("got") })).rejects.toThrow(
      /no file/,
    );
    await call("send_keys", { text: "b", keys: ["ESC"] });
    await call("continue", { timeout: 40 });
    await call("quit");
    const texts = ["DIARY.TXT", "SOURCE.TXT", "NOTES.TXT"].map((name) =>
      readFileSync(beside(name), "latin1"),
    );
    expect(texts).toEqual(["1x2b", "new", "new"]);
  });
}
