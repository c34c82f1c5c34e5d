// The clients and the fork's dialect, against what the real fork said to PROBE.COM's debugger.

import { Duplex, PassThrough } from "node:stream";
import { Replay, readRecording } from "@retro/fork-replay";
import { PacketDecoder } from "@retro/gdb-rsp";
import { describe, expect, onTestFinished, test } from "vitest";
import { Connection } from "../src/backends/connection.js";
import { ForkStub } from "../src/backends/fork/stub.js";
import { pcOf } from "../src/cpu.js";

const ENTRY = "1-entry-and-registers";
const ABOVE_64K = "2-breakpoints-above-64k";
const STEPS = "3-step-loses-int21";
const INTERRUPT = "4-interrupt-detach-exit";
const MONITOR = "5-screendump-and-states";
const HEAVY = "6-heavy-build-exit";
const NEVER = new AbortController().signal;

function wire(serve: (far: Duplex) => void): Duplex {
  const [there, back] = [new PassThrough(), new PassThrough()];
  serve(Duplex.from({ readable: there, writable: back }));
  return Duplex.from({ readable: back, writable: there });
}

async function replayed(name: string, from = 0) {
  const onStray = (problem: string): void => void gdbWire.destroy(new Error(problem));
  const replay = new Replay(name, { from, onStray });
  const gdbWire = wire((far) => replay.serveGdb(far));
  const connection = await Connection.open(
    gdbWire,
    wire((far) => replay.serveQmp(far)),
    {},
  );
  onTestFinished(() => connection.close());
  const stub = new ForkStub(connection.gdb);
  await stub.halt();
  const pc = async (): Promise<number> => pcOf(await stub.readCpu());
  return { connection, gdb: connection.gdb, stub, pc, machine: replay.machine };
}

test.each([ENTRY, ABOVE_64K, STEPS, INTERRUPT, MONITOR, HEAVY])("every packet of %s is decoded", (name) => {
  const pieces = readRecording(name).flatMap(({ ch, dir, data }) =>
    ch === "gdb" && dir === "<" ? data : [],
  );
  const decoder = new PacketDecoder();
  const events = pieces.flatMap((piece) => decoder.push(Buffer.from(piece, "latin1")));
  expect(events.filter(({ type }) => type !== "ack")).toEqual(
    [...pieces.join("").matchAll(/\$(.*?)#/g)].map(([, payload]) => ({ type: "packet", payload })),
  );
});

test("the handshake shows the old dialect, whose linear EIP is read and written as an offset", async () => {
  const { connection, gdb, stub } = await replayed(ENTRY);
  expect([gdb.packetSize, stub.linearBreakpoints, stub.eipIsOffset]).toEqual([0x3fff, false, false]);
  expect(await connection.qmp?.execute("query-status")).toMatchObject({ status: "running" });
  const { registers } = await stub.readCpu();
  expect(registers).toMatchObject({ cs: 0x814, eip: 0x100, esp: 0xfffe });
  await stub.writeRegisters(registers);
  await stub.step();
  expect((await stub.readCpu()).registers).toMatchObject({ cs: 0x814, eip: 0x103 });
  await expect(gdb.insertPoint(2, 0x8268, 2)).rejects.toMatchObject({ code: "unsupported" });
});

test("a breakpoint above 64 KB is packed, hit and removed", async () => {
  const { stub, machine } = await replayed(ABOVE_64K, 1);
  expect(await stub.go([0x1_8b26], NEVER)).toBe(false);
  expect((await stub.readCpu()).registers).toMatchObject({ cs: 0x18a0, eip: 0x126 });
  expect(machine.breakpoints.size).toBe(0);
});

test("a DOS call prints when it is run, after it has been stepped in vain", async () => {
  const { gdb, stub, pc } = await replayed(STEPS);
  const line = async (): Promise<string> => `${await gdb.readMemory(0xb_8280, 10)}`.replaceAll("\x07", "");
  await stub.go([0x8250], NEVER);
  const { registers } = await stub.readCpu();
  for (const expected of [0xf_d100, 0xf_d101, 0xf_d105, 0x8252]) {
    await gdb.resume("s");
    expect(await pc()).toBe(expected);
  }
  expect(await line()).toBe("     ");
  await stub.writeRegisters(registers);
  await stub.go([0x8252], NEVER);
  expect(await line()).toBe("PROBE");
});

test("the 0xCC that a plain build strands at a halt is taken out", async () => {
  const { gdb, stub, pc } = await replayed(INTERRUPT);
  expect(await stub.go([0x8261], AbortSignal.abort())).toBe(false);
  expect(await pc()).toBe(0xf_cfc5);
  expect((await gdb.readMemory(0x8261, 3)).toString("hex")).toBe("b8074c");
  await gdb.detach();
});

test("QMP's results and refusals are told apart, though it echoes no id", async () => {
  const { connection } = await replayed(MONITOR);
  expect((await connection.monitor("screendump")).integer("size")).toBe(2129);
  await expect(connection.monitor("screendump")).rejects.toThrow("Screenshot capture timed out");
  expect((await connection.monitor("memdump")).base64("data").toString("hex")).toBe("b83412b90300");
});

test("a heavy build breaks in ROM, at DOS's entry and at the terminate address", async () => {
  const { stub, pc } = await replayed(HEAVY, 1);
  await stub.go([0xf_d100, 0xf_dac8], NEVER);
  expect((await stub.readCpu()).registers).toMatchObject({ eax: 0x4c07, cs: 0xf000, eip: 0xd100 });
  await stub.go([0xf_dac8], NEVER);
  expect(await pc()).toBe(0xf_dac8);
});

describe("the replay refuses a run that was not recorded", () => {
  test.each([
    [[], /breakpoint at 8250 is missing/],
    [[0x8250, 0x8251], /breakpoint at 8251 is new/],
  ])("with the breakpoints %j", async (addresses, problem) => {
    await expect((await replayed(STEPS)).stub.go(addresses, NEVER)).rejects.toThrow(problem);
  });

  test("from another place", async () => {
    const { stub } = await replayed(STEPS);
    await stub.jump({ segment: 0x814, offset: 0x103 });
    await expect(stub.go([0x8250], NEVER)).rejects.toThrow(/the registers are/);
  });
});
