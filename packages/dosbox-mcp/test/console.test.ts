import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { expect, onTestFinished, test } from "vitest";
import { launchGuest } from "./support/guests.js";
import { useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);

async function start(label: string) {
  const guest = await launchGuest(client, "CONSOLE.COM");
  await guest.startAt(label);
  return guest;
}

test("output has the text of DOS, INT 29h and the BIOS once, also after stepping back", async () => {
  const output = "AB\x07CDE\r\nll  ---\r\nokx";
  await start("print_in_graphics");
  await call("continue", { timeout: 0 });
  expect(await call("wait_for", { text: "ok" })).toMatchObject({ matched: "ok", graphics: true });
  expect(await call("send_keys", { text: "x" })).toMatchObject({ stop: { output } });
  await call("step_back", { count: 100_000 });
  expect(await call("continue")).toMatchObject({ output });
});

test("output that escapes to six times its size leaves a report small, and can be fetched", async () => {
  const guest = await start("flood");
  await call("memory_write", { address: guest.at("keys"), data_hex: "01".repeat(9000) });
  const report = await call("continue");
  expect(JSON.stringify(report).length).toBeLessThan(21_000);
  for (const dos_path of ["CON", "CON:2"]) {
    expect(report.note).toContain(`The DOS file ${dos_path} has`);
    const local_path = join(temporaryFolder(onTestFinished), "all.txt");
    await call("file_get", { dos_path, local_path });
    expect(readFileSync(local_path)).toEqual(Buffer.alloc(9000, 1));
  }
});

test("Alt+Enter and Ctrl+Break reach the program as on a PC, and text keeps its case under Caps Lock", async () => {
  const guest = await start("read_keys");
  await call("continue", { timeout: 0 });
  await call("send_keys", { keys: ["ALT+ENTER", "CTRL+BREAK", "CAPSLOCK"] });
  await call("send_keys", { text: "aB" });
  expect(await guest.read("breaks", 6)).toEqual([1, 4, 0x1c00, 0, 0x1e61, 0x3042]);
  // The break flag is set, and Scroll Lock, which shares the key's code, is not.
  expect(await call("memory_read", { address: "0040:0071", length: 1 })).toMatchObject({ data_hex: "80" });
  expect(await call("memory_read", { address: "0040:0017", length: 1 })).toMatchObject({ data_hex: "40" });
});

test("a game that never reads the BIOS's buffer gets more keys than that holds", async () => {
  const guest = await launchGuest(client, "ARCADE.COM", { cycles: 1000 });
  await call("continue", { until: guest.at("frame") });
  await call("continue", { timeout: 0 });
  expect(await call("send_keys", { keys: Array(20).fill("a"), hold_ms: 5 })).toMatchObject({
    delivered: true,
    note: expect.stringContaining("buffer is full"),
  });
  await expect.poll(() => guest.read("codes", 20)).toEqual(Array(20).fill(0x9e1e));
});
