import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startServer } from "@retro/test-kit/client";
import { expect, onTestFinished, test } from "vitest";
import { FORK } from "./support/emulators.js";
import { addressesOf, programCopy, useServer } from "./support/server.js";

/** The first release's bin/dosbox-mcp.js. A real state holds code of the fork, so none is kept here. */
const RELEASED = process.env.RETRO_TEST_RELEASED_SERVER;
const client = useServer();

/** RELAY.COM, beside PRIVATE.TXT, has logged "Hello" to its open file and wants one more byte. */
async function saveWithFirstRelease(path: string): Promise<void> {
  const { call, close } = await startServer(RELEASED ?? "");
  onTestFinished(close);
  const program = programCopy("RELAY.COM");
  writeFileSync(join(dirname(program), "PRIVATE.TXT"), "as it was");
  const at = addressesOf("RELAY.COM", await call("launch", { program, backend: "dosbox-x" }));
  await call("memory_write", { address: at("remaining"), data_hex: "0600" });
  await call("continue", { until: at("next_byte"), timeout: 40 });
  await call("serial_send", { text: "Hello" });
  await call("breakpoint_set", { address: at("reply_site"), condition: "al == 0x4F" });
  await call("continue", { timeout: 40 });
  await call("state_save", { name: "relay", path });
  await call("quit");
}

test.runIf(FORK && RELEASED)(
  "a version 1 state of DOSBox-X goes on with its open file, and leaves the user's others alone",
  async () => {
    const program = programCopy("RELAY.COM");
    const beside = (name: string): string => join(dirname(program), name);
    const guestFile = async (dos_path: string): Promise<string> => {
      await client.call("file_get", { dos_path, local_path: beside(".got") });
      return readFileSync(beside(".got"), "latin1");
    };
    writeFileSync(beside("NOTES.TXT"), "new");
    await saveWithFirstRelease(beside(".state"));
    await client.call("launch", { program, backend: "dosbox-x", write_back: true });
    await client.call("state_load", { path: beside(".state") });
    await client.call("serial_send", { text: "!" });
    expect(await client.call("continue", { timeout: 40 })).toMatchObject({
      exit_code: 0,
      output: "ready\r\n",
    });
    expect([await guestFile("RELAY.LOG"), await guestFile("NOTES.TXT")]).toEqual(["Hello!", "new"]);
    expect(await guestFile("PRIVATE.TXT")).toContain("as it was");
    await client.call("quit");
    expect(readdirSync(dirname(program))).not.toContain("PRIVATE.TXT");
  },
);
