import { RetroError } from "@retro/core";
import { beforeAll, expect, test, vi } from "vitest";
import { runAtPrompt } from "../src/command.js";
import type { Screen } from "../src/index.js";

const [COLUMNS, ROWS] = [40, 6];
const SILENT = Symbol("silent");

// Time jumps from each timer to the next, so waiting costs nothing and load cannot upset it.
beforeAll(() => {
  vi.useFakeTimers().setTimerTickMode("nextTimerAsync");
  return () => void vi.useRealTimers();
});

/** A DOS console that, after Enter, prints one of `steps` for each look. A form feed clears it. */
function dos(history: string, steps: (string | typeof SILENT)[], { echo = true } = {}) {
  let printed = history;
  const console = {
    typed: "",
    async type(text: string): Promise<void> {
      console.typed += text;
      if (text === "\r") printed += echo ? "\n" : `${console.typed.trim()}\n`;
      else if (echo) printed += text;
    },
    async look(): Promise<Screen> {
      const step = console.typed.endsWith("\r") ? steps.shift() : "";
      if (step === SILENT) throw new RetroError("no-answer", "peer", "Silence.");
      printed = (printed + (step ?? "")).replace(/^.*\f/s, "");
      const rows = printed.replace(/.{40}/g, "$&\n").split("\n").slice(-ROWS);
      const place = { row: rows.length - 1, column: rows.at(-1)?.length ?? 0 };
      return {
        ...{ columns: COLUMNS, attributes: [], adapter: "CGA", mode: 1, page: 0, generation: 0 },
        text: Array.from({ length: ROWS }, (_, row) => rows[row]?.trimEnd() ?? ""),
        cursor: { ...place, visible: true, startScanline: 6, endScanline: 7 },
      };
    },
  };
  return console;
}

const PATIENT = { timeoutMs: 30_000 };
const whole = (output: string): object => ({ output, finished: true, truncated: false });

test.each<[string, string, string, (string | typeof SILENT)[], object]>([
  ["output that scrolls the screen", "1\n2\n3\n4\n5\nC:\\>", "DIR", ["\n a\nb\n\nC:\\>"], whole(" a\nb")],
  ["the same command as before", "C:\\>GO\nold\nC:\\>", "GO", ["new\nC:\\>"], whole("new")],
  ["a change of drive", "C:\\>", "A:", ["\nA:\\GAMES>"], whole("")],
  ["output without a line break", "C:\\>", "GO", ["half", "C:\\>"], whole("half")],
  ["a command that fills its row", "C:\\>", "X".repeat(36), ["ok\nC:\\>"], whole("ok")],
  ["a command that ends like a prompt", "C:\\>", "ECHO A:>", ["ok\nC:\\>"], whole("ok")],
  ["a batch file that echoes", "C:\\>", "GO", ["C:\\>", "VER\n6.22\nC:\\>"], whole("C:\\>VER\n6.22")],
  ["a machine that is silent meanwhile", "C:\\>", "GO", [SILENT, SILENT, "ok\nC:\\>"], whole("ok")],
  ["CLS on a clear screen", "C:\\>", "CLS", ["\fC:\\>"], { output: "", finished: true }],
  [
    "more than a screen",
    "C:\\>",
    "GO",
    ["1\n2\n3\n4\n5\n6\nC:\\>"],
    { output: "2\n3\n4\n5\n6", truncated: true },
  ],
])("reads %s", async (_, history, command, steps, expected) => {
  expect(await runAtPrompt(dos(history, steps), command, PATIENT)).toMatchObject(expected);
});

test("a program's own question is not the prompt", async () => {
  const result = await runAtPrompt(dos("C:\\>", ["Name>"]), "ASK", { timeoutMs: 400 });
  expect(result).toMatchObject({ output: "Name>", finished: false });
});

test("a clock in the corner does not hide the prompt", async () => {
  const { look, type } = dos("\nC:\\>", ["ok\nC:\\>"]);
  let ticks = 0;
  const withClock = async (): Promise<Screen> => {
    const screen = await look();
    return { ...screen, text: screen.text.with(0, `${ticks++}`) };
  };
  expect(await runAtPrompt({ look: withClock, type }, "GO", PATIENT)).toMatchObject(whole("ok"));
});

test("another prompt can be named", async () => {
  const result = await runAtPrompt(dos("-", ["AX=0000\n-"]), "r", { ...PATIENT, prompt: "-" });
  expect(result).toMatchObject(whole("AX=0000"));
  const started = await runAtPrompt(dos("C:\\>", ["-"]), "DEBUG", { ...PATIENT, prompt: "-" });
  expect(started).toMatchObject(whole(""));
});

test("DOS MCP's RAGENT needs no echo", async () => {
  const console = dos("RAGENT> ", ["ok\nRAGENT> "], { echo: false });
  expect(await runAtPrompt(console, "GO", PATIENT)).toMatchObject(whole("ok"));
});

test("silence at the end of the time is reported as that", async () => {
  const result = await runAtPrompt(dos("C:\\>", [SILENT]), "GO", { timeoutMs: 0 });
  expect(result).toEqual({ output: "", finished: false, truncated: false, silent: true });
});

test.each([
  ["C:\\>DEL ", "GO", "busy"],
  ["Are you sure (Y/N)?", "YES", "busy"],
  ["C:\\>", "X".repeat(128), "too-large"],
])("types nothing after %j", async (history, command, code) => {
  const console = dos(history, []);
  await expect(runAtPrompt(console, command, PATIENT)).rejects.toMatchObject({ code });
  expect(console.typed).toBe("");
});

test("Enter is not pressed after a command that does not show", async () => {
  const console = dos("C:\\>", [], { echo: false });
  await expect(runAtPrompt(console, "DEL *.*", PATIENT)).rejects.toMatchObject({ code: "no-echo" });
  expect(console.typed).toBe("DEL *.*");
});
