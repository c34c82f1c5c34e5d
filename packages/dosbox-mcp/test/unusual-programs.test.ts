import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import { PNG } from "pngjs";
import { expect, onTestFinished, test } from "vitest";
import { programCopy, useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);

const word = (value: number): number[] => [value & 0xff, value >> 8];
const mov = (register: "ax" | "cx" | "dx" | "bx", value: number): number[] => [
  { ax: 0xb8, cx: 0xb9, dx: 0xba, bx: 0xbb }[register],
  ...word(value),
];
const dos = (ax: number): number[] => [...mov("ax", ax), 0xcd, 0x21];
const video = (ax: number): number[] => [...mov("ax", ax), 0xcd, 0x10];
const out = (port: number, value: number): number[] => [...mov("dx", port), ...mov("ax", value), 0xee];
const XCHG_AX_BX = [0x93];
const RET = [0xc3];
const TEXT = 0x180;

/** Launches a COM program that has `text` at the offset TEXT. */
function launch(code: number[][], { text = "", machine = "svga_s3" } = {}) {
  const program = join(temporaryFolder(onTestFinished), "A.COM");
  const padded = Buffer.concat([Buffer.from(code.flat())], TEXT - 0x100);
  writeFileSync(program, Buffer.concat([padded, Buffer.from(`${text}\0`)]));
  return call("launch", { program, machine });
}

test("output is what reaches the console, whatever its handle", async () => {
  const write = (count: number): number[] => [...mov("cx", count), ...dos(0x4000)];
  const openConsole = [mov("dx", TEXT), dos(0x3d01), XCHG_AX_BX];
  const redirectToFile = [mov("bx", 1), dos(0x3e00), mov("dx", TEXT + 1), mov("cx", 0), dos(0x3c00)];
  await launch([...openConsole, write(3), ...redirectToFile, write(2), RET], { text: "CON" });
  expect(await call("continue")).toMatchObject({ exit_code: 0, output: "CON" });
  const local_path = join(temporaryFolder(onTestFinished), "redirected");
  await call("file_get", { dos_path: "ON", local_path });
  expect(readFileSync(local_path, "latin1")).toBe("ON");
});

test("a fault without a handler stops at its instruction, which can be mended or run as it is", async () => {
  const [divideByCx, invalid] = [
    [0xf7, 0xf1],
    [0x0f, 0xff],
  ];
  await launch([mov("cx", 0), mov("dx", 0), divideByCx, invalid]);
  const divideError = {
    reason: "interrupt",
    image: "image+0006",
    note: expect.stringContaining("divide error"),
  };
  expect(await call("continue")).toMatchObject(divideError);
  expect(await call("step")).toMatchObject({ reason: "step", address: expect.stringMatching(/^F000:/) });
  expect(await call("continue")).toMatchObject(divideError);
  expect(await call("continue", { timeout: 0.1 })).toMatchObject({ state: "running" });
  await call("pause");
  expect(await call("continue")).toMatchObject(divideError);
  await call("register_write", { values: { cx: 1 } });
  expect(await call("continue")).toMatchObject({
    interrupt: "0x06",
    image: "image+0008",
    note: expect.stringContaining("invalid opcode"),
  });
});

test.each([
  ["hercules", [out(0x3bf, 3), out(0x3b8, 0x0a)]],
  ["cga", [out(0x3d8, 0x0a)]],
])("graphics that the BIOS of a %s card does not know of are not read as text", async (machine, code) => {
  await launch([...code, video(machine === "cga" ? 3 : 7), RET], { machine });
  await call("step_over", { count: code.length * 3 });
  expect(await call("screen")).toMatchObject({ graphics: true, text: [] });
  await call("continue");
  expect(await call("screen")).toMatchObject({ graphics: false, columns: 80 });
});

test.each([
  ["107h", 0x107, "04", [1280, 1024], [170, 0, 0]],
  ["117h", 0x117, "e007", [1024, 768], [0, 255, 0]],
])("VESA mode %s is drawn, and so is a small one after it", async (_, mode, data_hex, size, colour) => {
  await launch([mov("bx", mode), video(0x4f02), video(0x12), RET]);
  await call("step_over", { count: 3 });
  await call("memory_write", { address: "A000:0000", data_hex });
  const { width, height, data } = PNG.sync.read((await client.image("screenshot")).png);
  expect([[width, height], [...data.subarray(0, 3)], data.at(-2)]).toEqual([size, colour, 0]);
  await call("continue");
  expect((await client.image("screenshot")).facts).toMatchObject({ width: 640, height: 480 });
});

test.each(["svga_s3", "ega", "cga"])("a %s card's screen is the page that it displays", async (machine) => {
  await launch([video(3), out(0x3d4, 0x0c), out(0x3d5, 0x08), RET], { machine });
  await call("step_over", { count: 2 });
  await call("memory_write", { address: "B800:0000", data_hex: "4807" });
  await call("memory_write", { address: "B800:10A0", data_hex: "5607" });
  const blanks = (rows: number): string[] => Array(rows).fill("");
  expect(await call("screen")).toMatchObject({
    columns: 80,
    text: ["H", ...blanks(24)],
    cursor: { row: 0, column: 0 },
  });
  await call("continue");
  const shown = await call("wait_for", { text: "V" });
  expect([shown.matched, shown.text, shown.cursor]).toEqual(["V", ["", "V", ...blanks(23)], undefined]);
});

test("an EXE that is a little shorter than its header says loads with a warning", async () => {
  const program = programCopy("FILES.EXE");
  truncateSync(program, statSync(program).size - 2);
  expect(await call("launch", { program })).toMatchObject({
    reason: "entry",
    warnings: [expect.stringContaining("the last 2 of the bytes")],
  });
});
