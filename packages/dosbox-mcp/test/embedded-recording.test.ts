import { guestProgram, labelsOf } from "@retro/test-kit";
import { expect, test } from "vitest";
import { addressesOf, hex4, useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);

const squares = Array.from({ length: 100 }, (_, number) => number * number);
const SUM = squares.reduce((sum, square) => sum + square);
const in32 = (label: string): string => `0008:${hex4(labelsOf("EXTENDER.COM")(label))}`;
const TABLE = "0010:123000";

async function enterExtender(): Promise<void> {
  const at = addressesOf("EXTENDER.COM", await call("launch", { program: guestProgram("EXTENDER.COM") }));
  await call("continue", { until: at("map_pages", -5) });
  expect(await call("step")).toMatchObject({ address: in32("main32") });
}

test("a trace keeps its first rows up to the cap, counts the rest, and marks what cannot be evaluated", async () => {
  const at = addressesOf(
    "QUIRKS.COM",
    await call("launch", { program: guestProgram("QUIRKS.COM"), cycles: "max" }),
  );
  await call("register_write", { values: { ip: labelsOf("QUIRKS.COM")("race"), eax: 0, if: 0 } });
  const log = ["eax", "0 - eax", "0xFFFFFFFF", "eax / (eax != 1)"];
  await call("breakpoint_set", { address: at("race"), condition: "eax < 3", log });
  await call("breakpoint_set", { address: at("race"), log: ["eax", ...Array(15).fill("7")] });
  await call("breakpoint_set", { address: at("race"), condition: "eax == 1000010" });
  await call("continue", { timeout: 60 });
  expect(await call("trace_read", { id: 1 })).toMatchObject({
    rows: [
      [0, 0, 0xffff_ffff, 0],
      [1, -1, 0xffff_ffff, null],
      [2, -2, 0xffff_ffff, 2],
    ],
  });
  expect(await call("trace_read", { id: 2, offset: 999_998 })).toMatchObject({
    total: 999_999,
    dropped: 11,
    rows: [[999_998, ...Array(15).fill(7)]],
  });
});

test("an instruction is logged once, however often the CPU stops on it", async () => {
  const at = addressesOf("QUIRKS.COM", await call("launch", { program: guestProgram("QUIRKS.COM") }));
  const [getVersion, fill, exit] = ["b430cd21", "b90300bf0090f3aa", "b8004ccd21"];
  await call("memory_write", { address: at("start"), data_hex: getVersion + fill + exit });
  await call("breakpoint_set", { address: at("start", 2), log: "ah" });
  await call("breakpoint_set", { interrupt: "0x21", log: "ah" });
  await call("breakpoint_set", { address: at("start", 10), log: "cx" });
  await call("breakpoint_set", { interrupt: "0x21", condition: "ah == 0x30" });
  expect(await call("continue")).toMatchObject({ reason: "interrupt" });
  await call("continue", { until: at("start", 10) });
  await call("step", { count: 2 });
  await call("continue");
  const rows = async (id: number): Promise<unknown> => (await call("trace_read", { id })).rows;
  expect([await rows(1), await rows(2), await rows(3)]).toEqual([[[0x30]], [[0x30], [0x4c]], [[3]]]);
});

test("a read watchpoint sees string instructions and DOS, not fetches or the debugger, also after going back", async () => {
  const at = addressesOf("QUIRKS.COM", await call("launch", { program: guestProgram("QUIRKS.COM") }));
  const [pointAtText, lodsb, print, exit] = ["be1001ba1001", "ac", "b409cd21", "b8004ccd21"];
  await call("memory_write", { address: at("start"), data_hex: `${pointAtText}${lodsb}${print}${exit}4124` });
  await call("breakpoint_set", { address: at("start"), kind: "read", length: 17 });
  await call("state_save", { name: "start" });
  const afterLodsb = { reason: "watchpoint", address: at("start", 7) };
  expect(await call("continue")).toMatchObject(afterLodsb);
  await call("step_back");
  await client.image("screenshot");
  await call("memory_read", { address: at("start", 16) });
  expect(await call("continue")).toMatchObject(afterLodsb);
  await call("state_load", { name: "start" });
  expect(await call("continue")).toMatchObject(afterLodsb);
  expect(await call("continue")).toMatchObject({ reason: "watchpoint", registers: { cs: "F000" } });
  expect(await call("continue")).toMatchObject({ exit_code: 0, output: "A" });
});

test("in paged protected mode, logs, coverage and watchpoints see every access", async () => {
  await enterExtender();
  expect(await call("disassemble", { address: in32("square"), count: 2 })).toMatchObject({
    instructions: [{ text: "mov eax, [esp+4]" }, { text: "imul eax, eax" }],
  });
  await expect(call("memory_read", { address: TABLE })).rejects.toThrow(/not paged in/);
  await call("coverage", { action: "start" });
  await call("breakpoint_set", { address: in32("square"), log: "dword[ss:esp+4]" });
  await call("breakpoint_set", {
    address: TABLE,
    kind: "write",
    length: 400,
    log: "dword[ds:0x123000+ecx*4]",
  });
  await call("breakpoint_set", { address: "0010:123008", kind: "read", length: 4 });
  expect(await call("continue")).toMatchObject({ reason: "watchpoint", registers: { cx: "0003" } });
  expect(await call("trace_read", { id: 1 })).toMatchObject({ rows: squares.map((_, number) => [number]) });
  expect(await call("trace_read", { id: 2 })).toMatchObject({ rows: squares.map((square) => [square]) });
  expect(await call("coverage", { action: "stop" })).toMatchObject({
    functions: [
      { address: in32("square"), calls: 100 },
      { address: in32("on_page_fault"), calls: 1 },
      { calls: 0 },
    ],
  });
  expect(await call("memory_read", { address: "0010:123008", length: 4 })).toMatchObject({
    data_hex: "04000000",
  });
  expect(await call("continue")).toMatchObject({ exit_code: SUM & 0xff });
});

test("a page fault is part of its instruction, forwards and backwards, and a state can be saved within it", async () => {
  await enterExtender();
  await call("continue", { until: in32("store") });
  const { address: next } = await call("step");
  expect(next).toBe(`0008:${hex4(labelsOf("EXTENDER.COM")("store") + 7)}`);
  expect(await call("step_back")).toMatchObject({ address: in32("store") });
  await expect(call("memory_read", { address: TABLE })).rejects.toThrow(/not paged in/);

  await call("continue", { until: in32("on_page_fault") });
  await call("state_save", { name: "fault" });
  await call("continue", { until: in32("filled") });
  await call("memory_write", { address: TABLE, data_hex: "01" });
  expect(await call("continue")).toMatchObject({ exit_code: (SUM + 1) & 0xff });
  expect(await call("state_load", { name: "fault" })).toMatchObject({ address: in32("on_page_fault") });
  expect(await call("continue")).toMatchObject({ exit_code: SUM & 0xff });
});
