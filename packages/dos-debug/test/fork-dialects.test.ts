// What no recording has: the two markers of new builds, which are known from their description, a plain build's ROM,
// and a late picture.

import { Duplex, PassThrough } from "node:stream";
import { RspStub } from "@retro/gdb-rsp";
import { QmpFields } from "@retro/qmp";
import { decodeRegisters, encodeRegisters, REGISTER_BLOCK_SIZE } from "@retro/x86";
import { expect, onTestFinished, test, vi } from "vitest";
import { Connection } from "../src/backends/connection.js";
import { ForkDialect } from "../src/backends/fork/dialect.js";
import { ForkStub } from "../src/backends/fork/stub.js";

const LINEAR_BP = "dosbox-x-linear-bp+";
const EIP_OFFSET = "dosbox-x-eip-offset+";
const registersAt = (eip: number): string =>
  encodeRegisters({ ...decodeRegisters(Buffer.alloc(REGISTER_BLOCK_SIZE)), cs: 0x18a0, eip }).toString("hex");

/** A plain build that stands at 18A0:0126, which it calls `eip`. INT 21h is at F000:D100. */
async function forkWith(markers: string[], eip: number) {
  const [there, back] = [new PassThrough(), new PassThrough()];
  const memory = Buffer.alloc(0x2_0000);
  memory.write("00d100f0", 0x21 * 4, "hex");
  const packets: string[] = [];
  const peer = new RspStub({
    send: (bytes) => back.write(bytes),
    onInterrupt() {},
    onPacket(packet) {
      packets.push(packet);
      const [place = "", data = ""] = packet.slice(1).split(":");
      const [address = 0, length = 0] = place.split(",").map((digits) => Number.parseInt(digits, 16));
      if (packet.startsWith("qSupported")) return ["PacketSize=3fff", ...markers].join(";");
      if (packet.startsWith("m")) return memory.toString("hex", address, address + length);
      if (packet.startsWith("M")) memory.write(data, address, "hex");
      return { g: registersAt(eip), c: "S05" }[packet] ?? "OK";
    },
  });
  there.on("data", (bytes: Buffer) => peer.receive(bytes));
  const connection = await Connection.open(Duplex.from({ readable: back, writable: there }), undefined, {});
  onTestFinished(() => connection.close());
  const dialect = new ForkDialect(connection, new ForkStub(connection.gdb), {
    program: undefined,
    firstHalt: { reason: "pause" },
    supervisor: undefined,
    drive: undefined,
    readOutput: undefined,
  });
  const go = (addresses: number[], vectors: number[]) =>
    dialect.go(
      { addresses: new Set(addresses), vectors: new Set(vectors), watches: [] },
      new AbortController().signal,
    );
  return { connection, dialect, go, packets };
}

test.each([
  ["packed breakpoints, linear EIP", [], "18b20006", 0x1_8b26],
  ["linear breakpoints, linear EIP", [LINEAR_BP], "18b26", 0x1_8b26],
  ["packed breakpoints, offset EIP", [EIP_OFFSET], "18b20006", 0x126],
  ["linear breakpoints, offset EIP", [LINEAR_BP, EIP_OFFSET], "18b26", 0x126],
])("the markers are read apart: %s", async (words, markers, point, eip) => {
  const { dialect, go, packets } = await forkWith(markers, eip);
  expect(dialect.description).toContain(`(${words})`);
  const { registers } = await dialect.readCpu();
  expect(registers).toMatchObject({ cs: 0x18a0, eip: 0x126 });
  await dialect.writeRegisters(registers);
  expect(await go([0x1_8b26], [])).toBeUndefined();
  expect(packets.filter((packet) => /^[GZz]/.test(packet))).toEqual([
    `G${registersAt(0x126)}`,
    `Z0,${point},1`,
    `z0,${point},1`,
  ]);
});

test("a plain build cannot break in ROM, so a vector goes through a jump in RAM while it runs", async () => {
  const { dialect, go, packets } = await forkWith([], 0x1_8b26);
  expect([dialect.canBreakAt(0x1_8b26), dialect.canBreakAt(0xf_d100)]).toEqual([true, false]);
  await go([], [0x21]);
  expect(packets.filter((packet) => /^[MZzc]/.test(packet))).toEqual([
    "M3c4,5:ea00d100f0",
    "M84,4:c4030000",
    "Z0,3c0004,1",
    "c",
    "z0,3c0004,1",
    "M84,4:00d100f0",
  ]);
});

test("a picture that the fork was too slow to write is asked for again, but not for ever", async () => {
  const { connection, dialect } = await forkWith([], 0x1_8b26);
  const late = new Error("screendump failed: Screenshot capture failed - no file created");
  vi.spyOn(connection, "monitor")
    .mockRejectedValue(late)
    .mockRejectedValueOnce(late)
    .mockResolvedValueOnce(new QmpFields({ data: btoa("PNG") }));
  expect(`${await dialect.liveScreenshot()}`).toBe("PNG");
  await expect(dialect.liveScreenshot()).rejects.toThrow(late);
});
