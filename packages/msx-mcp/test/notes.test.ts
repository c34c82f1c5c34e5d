import { readFileSync } from "node:fs";
import { guestProgram } from "@retro/test-kit";
import { describe, expect, test } from "vitest";
import { hasAssembler, hasOpenMsx, useMsx, userFile } from "./support/server.js";

/** Shows a DOS prompt, echoes a line, and answers after a second. */
const SLOW_DOS = `
chput:  equ 0xa2
chget:  equ 0x9f
        call 0x6c
        ld a,'A'
        call chput
        ld a,'>'
echo:   call chput
        call chget
        cp 13
        jr nz,echo
        call chput
        ld a,10
        call chput
        ld b,60
wait:   ei
        halt
        djnz wait
        ld a,'!'
        jp chput`;

describe.runIf(hasOpenMsx && hasAssembler)("what could mislead is pointed out", () => {
  const msx = useMsx();

  test("text in a program's own character shapes", async () => {
    expect((await msx.boot()).note).toBeUndefined();
    const { tables } = await msx.call("vdp");
    const address = Number.parseInt(tables.pattern, 16) + 32 * 8 + 7;
    await msx.call("memory_write", { space: "vram", address, data_hex: "80" });
    expect((await msx.call("screen")).note).toContain("shapes of its own");
    await msx.call("memory_write", { space: "vram", address, data_hex: "00" });
    await msx.call("memory_write", { space: "vram", address: tables.name, data_hex: "10".repeat(600) });
    expect((await msx.call("screen")).note).toContain("shapes of its own");
  });

  test.each(["1040", "0000"])("a cartridge that needs BASIC, with the init address %s", async (init) => {
    // The header points to a BASIC program, and a RET follows it.
    const start = Buffer.from(`4142${init}000000001180000000000000C9`, "hex");
    const path = userFile("basic.rom", Buffer.concat([start], 0x8000));
    expect(await msx.call("boot", { cartridge: path })).toMatchObject({
      reached: "cbios",
      warnings: [expect.stringContaining("needs MSX BASIC")],
    });
  });

  test("a cartridge whose init routine returns has started, and the BIOS keeps its own names", async () => {
    // LD A,"!"; CALL CHPUT; RET
    const start = Buffer.from(`41421040${"00".repeat(12)}3E21CDA200C9`, "hex");
    const path = userFile("returns.rom", Buffer.concat([start], 0x4000));
    const loaded = await msx.call("app_load", { path });
    expect([loaded.started, loaded.note]).toEqual([true, undefined]);
    const symbols = userFile("game.sym", "ENASLT: equ 0024h\ninit: equ 4010h\ntable: equ 0A0h\nsize: equ");
    expect(await msx.call("symbols_load", { path: symbols, replace: true })).toMatchObject({
      loaded: 3,
      note: expect.stringContaining("Line 4"),
    });
    expect((await msx.call("boot", { cartridge: path, stop_on_entry: true })).stop.symbol).toBe("init");
    expect((await msx.debug("continue", { until: "CHPUT" })).symbol).toBe("CHPUT");
    expect((await msx.debug("step")).symbol).toBeUndefined();
    expect((await msx.debug("step_out")).symbol).toBe("init+5");
  });

  test.each([
    ["an end address that is one too high", "03c000c03e2ac9", "one past"],
    ["padding", "02c000c03e2ac91a1a", "2 more bytes"],
  ])("a BLOAD file with %s", async (_, rest, note) => {
    await msx.boot();
    const path = userFile("a.bin", Buffer.from(`fe00c0${rest}`, "hex"));
    expect(await msx.call("app_load", { path, execute: "call" })).toMatchObject({
      segments: [{ address: "C000", length: 3 }],
      registers: { a: "2A" },
      note: expect.stringContaining(note),
    });
  });

  test("a mapper that openMSX guessed", async () => {
    const path = userFile("mega.rom", Buffer.concat([readFileSync(guestProgram("BALL.ROM"))], 0x20000));
    const guess = expect.stringMatching(/chose the mapper \w+/);
    expect((await msx.call("boot", { cartridge: path })).warnings).toContainEqual(guess);
    expect((await msx.call("app_load", { path })).note).toEqual(guess);
    expect((await msx.call("media", { device: "carta", path, mapper: "ASCII16" })).note ?? "").not.toEqual(
      guess,
    );
  });

  test("a HALT that never ends, unlike an operand that looks like one", async () => {
    await msx.boot();
    await msx.call("memory_write", { address: "9000", data_hex: "F3 3E76 76" });
    await msx.debug("pause");
    await msx.call("register_write", { values: { pc: "9000" } });
    expect(await msx.debug("step", { count: 2 })).not.toHaveProperty("note");
    expect(await msx.debug("frames")).toMatchObject({
      address: "9004",
      note: expect.stringContaining("HALT with interrupts off"),
    });
  });

  test("a HALT that a write to PC does not end", async () => {
    await msx.boot();
    await msx.call("asm_load", { source: " di\n halt", execute: "run" });
    await msx.debug("frames");
    expect(await msx.call("register_write", { values: { hl: 1 } })).toMatchObject({
      note: expect.stringContaining("never ends"),
    });
    expect(await msx.call("register_write", { values: { pc: "9000" } })).toMatchObject({
      note: expect.stringContaining("only after an interrupt"),
    });
  });

  test("a screen is not settled while DOS loads a command", async () => {
    await msx.boot();
    await msx.call("asm_load", { source: SLOW_DOS, execute: "run" });
    const { text } = await msx.call("type_line", { text: "dir" });
    expect(text.slice(0, 2).map((row: string) => row.trim())).toEqual(["A>dir", "!"]);
  });
});
