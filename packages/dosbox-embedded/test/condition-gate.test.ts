import { labelsOf } from "@retro/test-kit";
import { type CpuView, compileCondition, isSegment, parseCondition, REGISTERS } from "@retro/x86";
import { expect, test } from "vitest";
import { ADDRESS, PROBE_DATA } from "../src/emulator/build.js";
import { SEGMENT_INDEX } from "../src/emulator/cpu-code.js";
import { conditionGate, MARK } from "../src/probe/condition-gate.js";
import { drive } from "./support/drive.js";

const [FILTER, RAM, RAM_PAGES, PC] = [0x180_0000, 0x190_0000, 0x110, 0x100];
const NUMBERS = [0, 1, 2, 7, 31, 32, 63, 64, 0xff, 0x8000, 0xffff, 0x7fff_ffff, 0xffff_ffff];
const NAMES = ["ax", "bh", "cl", "edx", "esi", "sp", "ds", "zf", "flags"];
const BINARY = "|| && == != <= >= < > | ^ & << >> + - * / %".split(" ");
const UNARY = ["-", "!", "~", "signed8", "signed16", "signed32"];

const memory = new WebAssembly.Memory({ initial: 0x1b0 });
const heap = Buffer.from(memory.buffer);
let seed = 1;
const random = (): number => {
  seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
  return seed;
};
const pick = <T>(choices: readonly T[]): T | undefined => choices[(random() >>> 8) % choices.length];

heap.writeDoubleLE(Infinity, PROBE_DATA.alarm);
heap.fill(MARK.gated, FILTER, RAM);
for (let page = 0; page < RAM_PAGES; page++) heap.writeUInt32LE(RAM, ADDRESS.tlbRead + page * 4);
for (let at = 0; at < RAM_PAGES * 0x1000; at += 4) heap.writeUInt32LE(random(), RAM + at);
for (let index = 0; index < 10; index++) heap.writeUInt32LE(random(), ADDRESS.registers + index * 4);
heap.writeUInt16LE(0x1234, ADDRESS.segmentValues + SEGMENT_INDEX.ds * 2);
heap.writeUInt32LE(0x1_2340, ADDRESS.segmentBases + SEGMENT_INDEX.ds * 4);

const cpu: CpuView = {
  register: (name) =>
    isSegment(name)
      ? heap.readUInt16LE(ADDRESS.segmentValues + SEGMENT_INDEX[name] * 2)
      : heap.readUInt32LE(ADDRESS.registers + REGISTERS.indexOf(name) * 4),
  segmentBase: (name) => heap.readUInt32LE(ADDRESS.segmentBases + SEGMENT_INDEX[name] * 4),
  selectorBase: (selector) => selector * 16,
  codeBits: () => 16,
  read: (address, size) => heap.subarray(RAM, RAM + RAM_PAGES * 0x1000).readUIntLE(address, size),
};

function expression(depth: number): string {
  const inner = (): string => `(${expression(depth - 1)})`;
  const forms = [
    () => `${pick(NUMBERS)}`,
    () => `${pick(NAMES)}`,
    () => `${pick(UNARY)}${inner()}`,
    () => `${pick(["byte", "word", "dword"])}[${pick(["ds", "bx", "0x40"])}:${inner()}]`,
    ...Array.from({ length: 5 }, () => () => `${inner()} ${pick(BINARY)} ${inner()}`),
  ];
  return pick(depth > 0 ? forms : forms.slice(0, 2))?.() ?? "";
}

/** For each address: whether the gate lets the probe through there. */
function passes(conditions: readonly (readonly string[])[]): boolean[] {
  let probed = false;
  const gate = conditionGate(
    {
      memory,
      filter: new WebAssembly.Global({ value: "i32", mutable: true }, FILTER),
      fillFlags: () => 0,
      probe() {
        probed = true;
      },
    },
    new Map(conditions.map((all, index) => [PC + index, all.map(parseCondition)])),
  );
  return conditions.map((_, index) => {
    heap.writeUInt32LE(PC + index, ADDRESS.registers + REGISTERS.indexOf("eip") * 4);
    probed = false;
    gate();
    return probed;
  });
}

test("the gate keeps out no condition that holds or fails, and most that do not", () => {
  const cases = Array.from({ length: 1000 }, () => expression(3)).flatMap((source) => {
    try {
      parseCondition(source);
    } catch {
      return [];
    }
    try {
      const value = compileCondition(parseCondition(source), cpu)();
      const [high, low] = [Math.floor(Math.abs(value) / 2 ** 26), Math.abs(value) % 2 ** 26];
      return [
        { source: `(${source}) + 0 ${value < 0 ? "+" : "-"} (${high} * ${2 ** 26} + ${low})`, fails: false },
      ];
    } catch {
      return [{ source, fails: true }];
    }
  });
  const failing = cases.filter(({ fails }) => fails).map(({ source }) => source);
  const zero = cases.filter(({ fails }) => !fails).map(({ source }) => source);
  const due = [...failing.map((source) => `(${source}) && 0`), ...zero.map((source) => `!(${source})`)];
  const passed = passes(due.map((source) => [source]));
  expect(failing.length).toBeGreaterThan(30);
  expect(due.filter((_, index) => !passed[index])).toEqual([]);
  expect(passes(zero.map((source) => [source])).filter(Boolean).length).toBeLessThan(zero.length / 3);
});

test("one true condition among those of an address is enough", () => {
  expect(
    passes([
      ["0", "ds == 0x1234"],
      ["0", "ds != 0x1234"],
    ]),
  ).toEqual([true, false]);
});

test("behind the gate a condition still stops at its first chance, and the run replays the same", async () => {
  await drive(
    "PROFILE.COM",
    () => {},
    function* ({ control, cpu, stepBack }) {
      const address = cpu.segmentBase("cs") + labelsOf("PROFILE.COM")("dropped") + 1;
      control.points.replace([
        { kind: "execute", address, length: 1, condition: "pf && bp < 35 && byte[cs:0] == 0xCD" },
      ]);
      yield control.resume();
      expect([control.stop?.reason, cpu.register("ebp") & 0xffff]).toEqual(["breakpoint", 34]);
      yield control.depart(() => stepBack.begin(1));
      expect(control.stop).toMatchObject({ reason: "back", steps: 1 });
    },
  );
});
