import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import type { Point } from "../src/backends/backend.js";
import type { Dialect, StubEvent } from "../src/backends/stub/dialect.js";
import { Gate } from "../src/backends/stub/gate.js";
import { Runner } from "../src/backends/stub/runner.js";
import { TraceStore } from "../src/backends/stub/trace-store.js";
import { realMode } from "./support/machine.js";

const [NOP, INC_AX, STOSB, JMP] = [0x90, 0x40, 0xaa, 0xeb];
const START = 0x500;
const BUFFER = 0x600;
/** `inc ax; stosb; nop; jmp` back to the start. */
const LOOP = [INC_AX, STOSB, NOP, JMP, 0xfb];

/** A plain stub on a CPU of four instructions. Its first `idleSteps` steps run nothing, as QEMU's may. */
function runnerWith(points: Omit<Point, "length">[], idleSteps = 0) {
  const memory = Buffer.alloc(0x1000);
  memory.set(LOOP, START);
  const registers = { eip: START, eax: 0, edi: BUFFER };
  const execute = (watches: readonly Point[]): StubEvent => {
    const opcode = memory[registers.eip++];
    if (opcode === INC_AX) registers.eax++;
    if (opcode === JMP) registers.eip += 1 + memory.readInt8(registers.eip);
    if (opcode !== STOSB) return undefined;
    const [address, value] = [registers.edi++, registers.eax];
    memory[address] = value;
    const isWatched = watches.some(
      (watch) => address >= watch.address && address < watch.address + watch.length,
    );
    return isWatched ? { reason: "watchpoint", access: "write", address, value } : undefined;
  };
  const stub: Partial<Dialect> = {
    firstHalt: { reason: "entry" },
    readCpu: async () => realMode(registers),
    readMemory: async (address, length) => memory.subarray(address, address + length),
    canBreakAt: () => true,
    isService: () => false,
    step: async (watches) => (idleSteps-- > 0 ? undefined : execute(watches)),
    async go({ addresses, watches }, halt) {
      expect(addresses).not.toContain(registers.eip);
      while (!halt.aborted) {
        const event = execute(watches);
        if (event || addresses.has(registers.eip)) return event;
        await setImmediate();
      }
      return undefined;
    },
  };
  const [gate, traces] = [new Gate(), new TraceStore()];
  const runner = new Runner(stub as Dialect, gate, traces);
  runner.points = points.map((point) => ({ ...point, length: point.kind === "write" ? 8 : 1 }));
  const rows = async (id: number) => (await traces.read(id, 0, 99)).rows;
  return { runner, gate, registers, rows };
}

it("names the points whose conditions hold, and passes the one that it starts on", async () => {
  const { runner, registers } = runnerWith([
    { id: 1, kind: "execute", address: START, condition: "ax % 3 == 0" },
    { id: 2, kind: "execute", address: START, condition: "ax == 6" },
  ]);
  expect(await runner.run({ type: "continue" })).toEqual({ reason: "breakpoint", ids: [1] });
  expect(registers.eax).toBe(3);
  expect(await runner.run({ type: "continue" })).toEqual({ reason: "breakpoint", ids: [1, 2] });
});

it("stops where a condition cannot be evaluated, and says why", async () => {
  const { runner } = runnerWith([{ id: 7, kind: "execute", address: START + 2, condition: "value == 1" }]);
  expect(await runner.run({ type: "continue" })).toMatchObject({
    ids: [7],
    note: expect.stringContaining("breakpoint 7 could not be evaluated"),
  });
});

it("logs each pass once, whether it is run or stepped, and however often a step runs nothing", async () => {
  const { runner, rows } = runnerWith(
    [
      { id: 1, kind: "execute", address: START, log: ["ax"] },
      { id: 2, kind: "execute", address: START + 2, condition: "ax == 3" },
    ],
    2,
  );
  await runner.run({ type: "step" });
  await runner.run({ type: "continue" });
  expect(await rows(1)).toEqual([[0], [1], [2]]);
});

it("gives a watchpoint the access, and names a breakpoint that the next run would pass", async () => {
  const { runner, rows } = runnerWith([
    { id: 1, kind: "write", address: BUFFER, log: ["address", "value"], condition: "value != 2" },
    { id: 2, kind: "write", address: BUFFER, condition: "value == 3" },
    { id: 3, kind: "execute", address: START + 2, condition: "ax == 3" },
  ]);
  expect(await runner.run({ type: "continue" })).toMatchObject({
    address: BUFFER + 2,
    value: 3,
    ids: [2, 3],
  });
  expect(await rows(1)).toEqual([
    [BUFFER, 1],
    [BUFFER + 2, 3],
  ]);
});

it("names the points that a step has come to", async () => {
  const { runner } = runnerWith([{ id: 1, kind: "execute", address: START + 2 }]);
  expect(await runner.run({ type: "step" })).toEqual({ reason: "step", ids: [] });
  expect(await runner.run({ type: "step" })).toEqual({ reason: "step", ids: [1] });
});

it("runs on after a look, takes new points on the way, and pauses", async () => {
  const { runner, gate, registers } = runnerWith([]);
  const first = runner.run({ type: "continue" });
  await expect.poll(() => gate.job(async () => registers.eax), { interval: 1 }).toBeGreaterThan(0);
  await gate.job(async () => {
    runner.points = [{ id: 1, kind: "execute", address: START + 3, length: 1 }];
  });
  expect(await first).toMatchObject({ ids: [1] });
  runner.points = [];
  const second = runner.run({ type: "continue" });
  await runner.pause();
  expect(await second).toEqual({ reason: "pause" });
});
