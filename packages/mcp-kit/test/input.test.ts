import { resolve } from "node:path";
import { Readable } from "node:stream";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { parseArguments } from "../src/arguments.js";
import { fitResult } from "../src/fit.js";
import { hostPath } from "../src/host-path.js";
import { MAX_MESSAGE_BYTES, MAX_RESULT_CHARS } from "../src/limits.js";
import { MessageLines } from "../src/message-lines.js";
import { misspeltVariables } from "../src/variables.js";

describe("arguments sent as text", () => {
  const schema = z
    .object({
      count: z.int(),
      seconds: z.number(),
      on: z.boolean(),
      kind: z.enum(["read", "write"]),
      cycles: z.union([z.int(), z.literal("max")]),
      address: z.union([z.string(), z.int()]),
      ids: z.array(z.int()),
      lines: z.strictObject({ cts: z.boolean() }),
    })
    .partial();

  test.each([
    [
      { count: " 3 ", seconds: "0.5", on: "False" },
      { count: 3, seconds: 0.5, on: false },
    ],
    [
      { count: "10h", kind: "WRITE", cycles: "MAX" },
      { count: 16, kind: "write", cycles: "max" },
    ],
    [
      { cycles: "3000", address: "100" },
      { cycles: 3000, address: "100" },
    ],
    [
      { ids: '[1,"2"]', lines: { cts: "true" } },
      { ids: [1, 2], lines: { cts: true } },
    ],
  ])("%j is understood", (given, meant) => {
    expect(parseArguments("tool", schema, given)).toEqual(meant);
  });

  test.each([
    { count: "" },
    { count: "0100" },
    { count: "1.5" },
    { count: "FF" },
    { on: "maybe" },
    { ids: "[1" },
  ])("%j is refused", (given) => {
    expect(() => parseArguments("tool", schema, given)).toThrow(`${Object.keys(given)} must be`);
  });

  test("a path may be a file URL", () => {
    const path = resolve("my games", "é #1.com");
    expect(hostPath(pathToFileURL(path).href)).toBe(path);
    expect(() => hostPath("file:///a%2Fb")).toThrow("names no file");
  });
});

describe("message lines", () => {
  async function split(chunks: Buffer[]): Promise<{ lines: string[]; refused: unknown[] }> {
    const refused: unknown[] = [];
    const lines = await Readable.from(chunks)
      .pipe(new MessageLines((id) => refused.push(id)))
      .toArray();
    return { lines: lines.map(String), refused };
  }

  test("come whole, however they are cut", async () => {
    const line = fc.string({ unit: "grapheme" }).map((text) => `${JSON.stringify(text)}\n`);
    const property = fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), async (lines, size) => {
      const bytes = Buffer.from(lines.join(""));
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      expect((await split(chunks)).lines).toEqual(lines);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each([
    ['{"jsonrpc": "2.0", "id": "a", "params": {"id": 1, "data": "…", "id": 2}}\r', "a"],
    ['{"method":"x","params":{"id":1,"data":"…","id":2},"id":7,"jsonrpc":"2.0"}', 7],
    ['{"method":"x","params":{"id":1,"data":"…","id":2}}', undefined],
  ])("one that is too long is answered under its own id: %s", async (message, id) => {
    const long = message.replace("…", "x".repeat(MAX_MESSAGE_BYTES));
    expect(await split([Buffer.from(`1\n${long}\n2\n`)])).toEqual({ lines: ["1\n", "2\n"], refused: [id] });
  });
});

test("a long result is cut to fit, however it escapes, and says what is missing", () => {
  const rows = Array.from({ length: 9000 }, (_, index) => ({ index }));
  const fitted = fitResult({ total: 9000, rows, text: "\0".repeat(50_000), note: "Stopped." });
  expect(JSON.stringify(fitted).length).toBeLessThan(MAX_RESULT_CHARS);
  expect(fitted).toMatchObject({
    total: 9000,
    note: expect.stringMatching(/^Stopped\. text is cut .* of 50000 .* rows is cut .* of 9000/),
  });
  expect(fitted.rows).toContainEqual({ index: 1000 });
});

test.each([
  ["MSX_AI_STATEDIR", "MSX_AI_STATE_DIR"],
  ["MSX_MCP_USER_ROOT", "MSX_AI_USER_ROOT"],
  ["MSXAI_USER_ROOT", "MSX_AI_USER_ROOT"],
  ["MSX_AI_USER_ROT", "MSX_AI_USER_ROOT"],
  ["OPEN_MSX_BIN", "OPENMSX_BIN"],
  ["MSX_AI_ROMS", "It reads"],
  ["MSX_AI_USER_ROOT", undefined],
  ["DOS_MCP_TOKEN", undefined],
  ["OPENMSX_HOME", undefined],
])("the variable %s gets the advice %s", (name, advice) => {
  const variables = { names: ["MSX_AI_STATE_DIR", "MSX_AI_USER_ROOT", "OPENMSX_BIN"], prefixes: ["MSX_AI_"] };
  expect(misspeltVariables({ command: "msx-mcp", variables }, { [name]: "x" })).toEqual(
    advice ? [expect.stringContaining(advice)] : [],
  );
});
