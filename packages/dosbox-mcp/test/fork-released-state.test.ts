import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FORK_SIMULATOR_BIN } from "@retro/fork-simulator";
import { expect, test } from "vitest";
import { simulatedFork } from "./support/emulators.js";
import { programCopy, useServer } from "./support/server.js";

const client = useServer({ env: { ...simulatedFork("old", "plain").env, FORK_SIMULATOR_TIME_SCALE: "0.1" } });
const digestOf = (data: Buffer | string): string =>
  createHash("sha256")
    .update(typeof data === "string" ? Buffer.from(data, "latin1") : data)
    .digest("hex");

/**
 * The first release saved this on the simulator: RELAY.COM, beside PRIVATE.TXT, has logged "Hello" to its open
 * file and wants one more byte. Only the simulator's digest is brought up to date, and the two checksums with it.
 */
function releasedState(): Buffer {
  const lines = readFileSync(new URL("fixtures/v1-fork.state", import.meta.url), "latin1").split("\n");
  const build = digestOf(readFileSync(FORK_SIMULATOR_BIN)).slice(0, 12);
  lines[5] = `${lines[5]}`.replace(/(?<=DOSBox-X":"SHA-256 )\w+/, build);
  for (const at of [4, 1]) lines[at] = digestOf(lines.slice(at + 1).join("\n"));
  return Buffer.from(lines.join("\n"), "latin1");
}

test("a version 1 state of DOSBox-X goes on with its open file, and leaves the user's others alone", async () => {
  const program = programCopy("RELAY.COM");
  const beside = (name: string): string => join(dirname(program), name);
  const guestFile = async (dos_path: string): Promise<string> => {
    await client.call("file_get", { dos_path, local_path: beside(".got") });
    return readFileSync(beside(".got"), "latin1");
  };
  writeFileSync(beside("NOTES.TXT"), "new");
  writeFileSync(beside(".state"), releasedState());
  await client.call("launch", { program, backend: "dosbox-x", write_back: true });
  await client.call("state_load", { path: beside(".state") });
  await client.call("serial_send", { text: "!" });
  expect(await client.call("continue", { timeout: 40 })).toMatchObject({ exit_code: 0, output: "ready\r\n" });
  expect([await guestFile("RELAY.LOG"), await guestFile("NOTES.TXT")]).toEqual(["Hello!", "new"]);
  expect(await guestFile("PRIVATE.TXT")).toContain("as it was");
  await client.call("quit");
  expect(readdirSync(dirname(program))).not.toContain("PRIVATE.TXT");
});
