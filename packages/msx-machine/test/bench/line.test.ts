import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasTool, temporaryFolder } from "@retro/test-kit";
import { describe, expect, it, onTestFinished } from "vitest";
import { EmulatedLine, UART_8251 } from "../../src/bench/line.js";
import { readSettings } from "../../src/guest/settings.js";
import { startEmulator } from "../../src/openmsx/setup/start.js";

const out = (port: number, ...values: number[]): number[] =>
  values.flatMap((value) => [0x3e, value, 0xd3, port]);
/** IN A,(81h); AND mask; JR Z,back */
const awaitStatus = (mask: number): number[] => [0xdb, 0x81, 0xe6, mask, 0x28, 0xfa];

/** Greets with 55h, then echoes each byte after `pause` turns of a DJNZ loop. */
function echoCartridge(divisor: number, pause: number): Buffer {
  const setUp = [
    ...[...out(0x87, 0x36), ...out(0x84, divisor, 0), ...out(0x87, 0x76), ...out(0x85, divisor, 0)],
    ...[...out(0x81, 0, 0, 0, 0x40, 0x4e, 0x37), ...out(0x80, 0x55)],
  ];
  const echo = [
    ...awaitStatus(2),
    0xdb,
    0x80,
    0x4f,
    0x06,
    pause,
    0x10,
    0xfe,
    ...awaitStatus(1),
    0x79,
    0xd3,
    0x80,
  ];
  const rom = Buffer.alloc(0x4000);
  rom.set([0x41, 0x42, 0x04, 0x40, 0xf3, ...setUp, ...echo, 0x18, 254 - echo.length]);
  return rom;
}

async function startEcho({ divisor = 6, pause = 1 }) {
  const folder = temporaryFolder(onTestFinished);
  const rom = join(folder, "echo.rom");
  writeFileSync(rom, echoCartridge(divisor, pause));
  const { emulator } = await startEmulator(readSettings({ ...process.env, MSX_AI_STATE_DIR: folder }), {
    machine: "C-BIOS_MSX1",
    extensions: [UART_8251.extension],
  });
  onTestFinished(() => emulator.close());
  const line = await EmulatedLine.open(emulator, { fast: true });
  const stream = line.connect();
  const heard: number[] = [];
  stream.on("data", (bytes: Buffer) => heard.push(...bytes));
  await emulator.command(`carta {${rom}}; set throttle off; set power on`);
  await expect.poll(() => line.evaluate("set command")).toBe("55");
  const silence = () => expect.poll(() => line.evaluate("active")).toBe("0");
  await silence();
  return { emulator, line, stream, heard, silence };
}

const DATA = Buffer.from(Array.from({ length: 3840 }, (_, index) => (index * 7) & 0xff));

describe.skipIf(!hasTool(process.env.OPENMSX_BIN ?? "openmsx", "openmsx cbios"))("the emulated 8251", () => {
  it("carries every byte value both ways at 1920 a second", async () => {
    const { emulator, stream, heard, silence } = await startEcho({});
    await emulator.command("debug set_watchpoint read_io 0x80 {} {lappend ::reads [machine_info time]}");
    stream.write(DATA);
    await silence();
    expect(Buffer.from(heard)).toEqual(Buffer.concat([Buffer.of(0x55), DATA]));
    const seconds = Number(await emulator.command("expr {[lindex $::reads end] - [lindex $::reads 0]}"));
    expect((DATA.length - 1) / seconds).toBeCloseTo(1920, 0);
  });

  it("loses the bytes that a slow program does not read, and flags the overrun", async () => {
    const { emulator, stream, heard, silence } = await startEcho({ pause: 255 });
    stream.write(DATA.subarray(0, 100));
    await silence();
    expect(heard.length).toBeGreaterThan(40);
    expect(heard.length).toBeLessThan(60);
    expect(Number(await emulator.command("debug read ioports 0x81")) & 0x10).toBe(0x10);
  });

  it("passes nothing to or from a program that chose another speed", async () => {
    const { stream, heard, silence } = await startEcho({ divisor: 12 });
    stream.write(DATA.subarray(0, 100));
    await silence();
    expect(heard).toEqual([]);
  });
});
