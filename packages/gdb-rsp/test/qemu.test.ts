import { randomBytes } from "node:crypto";
import { connect } from "node:net";
import { spawnOwned } from "@retro/core";
import { freePort, hasTool } from "@retro/test-kit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RspClient } from "../src/index.js";
import { failureOf } from "./peers.js";

const START = 0x7c00;
const COUNTER = 0x500;
/** again: inc word [COUNTER]; nop; jmp again */
const LOOP = Buffer.from("ff06000590ebf9", "hex");
const EIP = 8 * 4;
const CS = 10 * 4;

/** A halted QEMU that is about to run the loop. */
async function startQemu(): Promise<{ client: RspClient; kill(): Promise<void> }> {
  const port = await freePort();
  const args = `-S -display none -nic none -gdb tcp:127.0.0.1:${port}`;
  const qemu = await spawnOwned("qemu-system-i386", args.split(" "));
  onTestFinished(qemu.kill);
  const client = await vi.waitFor(() => RspClient.connect(connect(port, "127.0.0.1")), { timeout: 30_000 });
  await client.writeMemory(START, LOOP);
  const registers = await client.readRegisters();
  registers.writeUInt32LE(START, EIP);
  registers.writeUInt32LE(0, CS);
  await client.writeRegisters(registers);
  return { client, kill: qemu.kill };
}

describe.skipIf(!hasTool("qemu-system-i386", "qemu-system-x86"))("QEMU", () => {
  test("moves more memory than a packet holds", async () => {
    const { client } = await startQemu();
    expect(client.packetSize).toBe(0x1000);
    const data = randomBytes(0x10001);
    await client.writeMemory(0x20000, data);
    expect((await client.readMemory(0x20000, data.length)).equals(data)).toBe(true);
    await expect(client.removePoint(0, 0x1234, 1)).rejects.toMatchObject({ code: "stub-error" });
    await expect(client.command("vNonsense")).rejects.toMatchObject({ code: "unsupported" });
    await client.detach();
  });

  test("steps, breaks and watches", async () => {
    const { client } = await startQemu();
    await client.resume("s");
    expect((await client.readRegisters()).readUInt32LE(EIP)).toBe(START + 4);
    await client.insertPoint(0, START, 1);
    expect(await client.resume()).toMatchObject({ kind: "signal", code: 5 });
    expect((await client.readRegisters()).readUInt32LE(EIP)).toBe(START);
    await client.removePoint(0, START, 1);
    await client.insertPoint(2, COUNTER, 2);
    expect(Number.parseInt((await client.resume()).fields.get("watch") ?? "", 16)).toBe(COUNTER);
    expect((await client.readMemory(COUNTER, 2)).readUInt16LE()).toBe(2);
  });

  test("halts whether it is running, halted or just stopping", async () => {
    const { client } = await startQemu();
    const [stop, halted] = await Promise.all([client.resume(), client.halt()]);
    expect(halted).toBe(stop);
    expect(stop.code).toBe(2);
    expect(await client.halt()).toBe(stop);
    expect((await client.resumeAndHalt()).code).toBe(2);
    expect((await Promise.all([client.resume(), client.halt("query")]))[0].code).toBe(2);
    await client.insertPoint(0, START, 1);
    for (let round = 0; round < 20; round++) {
      const [first, second] = await Promise.all([client.resume(), client.halt()]);
      expect(second).toBe(first);
      expect((await client.resume("s")).code).toBe(5);
    }
  });

  test("is halted for a request, which it would drop while running, and reports its death", async () => {
    const { client, kill } = await startQemu();
    const stop = client.resume();
    expect(await client.readMemory(START, LOOP.length)).toEqual(LOOP);
    expect((await stop).code).toBe(2);

    await expect(client.resume("c", { timeoutMs: 50 })).rejects.toMatchObject({ code: "timeout" });
    expect((await client.resume("s")).code).toBe(5);

    const failure = failureOf(client.resume("c", { timeoutMs: Infinity }));
    await kill();
    expect(await failure).toMatchObject({ code: "disconnected" });
  });
});
