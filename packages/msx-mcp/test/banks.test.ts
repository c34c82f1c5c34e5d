import { readFileSync } from "node:fs";
import { hasTool } from "@retro/test-kit";
import { beforeAll, describe, expect, test } from "vitest";
import { compileBanked, MAPPERS, type Mapper } from "./support/banked.js";
import { hasAssembler, hasOpenMsx, type Result, useMsx, userFile } from "./support/server.js";

describe.runIf(hasOpenMsx && hasTool("sdcc", "sdcc"))("banks", () => {
  const msx = useMsx();
  let link: ReturnType<typeof compileBanked>;
  beforeAll(() => {
    link = compileBanked(msx.folder);
  });
  const set = (args: object): Promise<Result> => msx.call("breakpoint", { action: "set", ...args });
  const until = (address: string): Promise<Result> => msx.debug("continue", { until: address });
  const read = async (args: object): Promise<string> =>
    (await msx.call("memory_read", { length: 3, ...args })).data_hex;
  /** The program's own frames, each with its segment, and a question mark for a guess. */
  const chain = async (): Promise<string> =>
    (await msx.call("stack")).frames
      .filter(({ file_offset }: Result) => file_offset)
      .map(
        ({ symbol, segment, guess }: Result) =>
          `${symbol.replace(/^_*(sdcc_)?|\+\d+$/g, "")}:${segment}${guess ? "?" : ""}`,
      )
      .join(" ");
  async function boot(mapper: Mapper, kind = ".noi"): Promise<Buffer> {
    const { cartridge, symbols } = link(mapper);
    await msx.call("boot", { machine: "C-BIOS_MSX2", cartridge, mapper });
    await msx.call("symbols_load", { path: symbols.replace(".noi", kind), replace: true });
    await until("one");
    return readFileSync(cartridge);
  }

  test.each<[Mapper, string]>([
    ["ASCII8", ".noi"],
    ["ASCII16", ".map"],
    ["Konami", ".map"],
    ["KonamiSCC", ".noi"],
  ])("with %s and its %s file, a routine is found in its own bank", async (mapper, kind) => {
    const rom = await boot(mapper, kind);
    const inTwo = {
      address: "8000",
      symbol: "_two",
      slot: "1",
      segment: 2,
      file_offset: mapper === "ASCII16" ? "0x8000" : "0x4000",
    };
    const [{ id, ...listed }] = (await set({ address: "two" })).breakpoints;
    expect(listed).toMatchObject(inTwo);
    const first = await msx.peek("rounds");
    for (const rounds of [1, 3]) {
      expect(await msx.debug("continue")).toMatchObject({ ...inTwo, ids: [id] });
      expect(await msx.peek("rounds")).toBe((first + rounds) % 256);
    }
    await msx.call("breakpoint", { action: "delete" });

    expect(await read({ address: "one_mark" })).toBe("010101");
    const start = 3 * MAPPERS[mapper][1];
    expect(await read({ address: "8000", segment: 3 })).toBe(rom.toString("hex", start, start + 3));
    const listing = await msx.call("disassemble", { address: "music", count: 1 });
    expect(listing).toMatchObject({ segment: 4, instructions: [{ label: "_music", text: "ld a,(_ticks)" }] });
    expect(await msx.call("disassemble", { address: "8000", segment: 4, count: 1 })).toEqual(listing);
    await expect(msx.call("memory_write", { address: "one", data_hex: "03", verify: false })).rejects.toThrow(
      /is ROM/,
    );
    expect(await read({ address: "pc+16" })).toBe("020202");

    await expect(set({ address: "one_mark", kind: "read", length: 0x4000 })).rejects.toThrow(
      /end of segment 1/,
    );
    await set({ address: "score", kind: "write" });
    expect((await msx.debug("continue")).access).toMatchObject({
      symbol: "_score",
      by_place: { segment: 0, symbol: expect.stringMatching(/^_add\+/) },
    });
    expect(await chain()).toBe("add:0 three:3 bcall_ehl:0 two:2 bcall_ehl:0 main:0 init:0");
  });

  test("the call chain leads through a hook, an inter-slot call and the interrupt", async () => {
    await boot("ASCII8");
    await until("wait");
    await until("music");
    expect(await chain()).toBe("music:4 tick:0 wait:0 three:3 bcall_ehl:0 one:1 bcall_ehl:0 main:0 init:0");
    const { frames } = await msx.call("stack");
    expect(frames.filter(({ kind }: Result) => kind === "interrupt")).toMatchObject([
      { symbol: expect.stringMatching(/^_wait/) },
    ]);
    expect(frames.filter(({ guess }: Result) => guess)).toEqual([]);
  });

  test("the bank is still known after a step back, a state load and a switch to SRAM", async () => {
    await boot("ASCII8SRAM8");
    await until("two");
    await msx.call("state", { action: "save", name: "two" });
    await msx.debug("step");
    expect(await msx.debug("step_back")).toMatchObject({ symbol: "_two", segment: 2 });
    expect(await until("one")).toMatchObject({ symbol: "_one", segment: 1 });
    expect(await msx.call("state", { action: "load", name: "two" })).toMatchObject({
      symbol: "_two",
      segment: 2,
    });

    await msx.call("memory_write", { address: "8000", segment: 16, data_hex: "010203" });
    await msx.call("memory_write", { address: "7000", data_hex: "10", verify: false });
    const inSram = await msx.call("cpu_snapshot");
    expect([inSram.segment, inSram.symbol, inSram.file_offset]).toEqual([16, undefined, undefined]);
    expect(await read({ address: "8000" })).toBe("010203");
    await expect(read({ address: "C000", segment: 200 })).rejects.toThrow(/segments 0 to 31/);
  });

  test("a search for a variable takes no bank switch for a change", async () => {
    await boot("ASCII8");
    const search = (args: object): Promise<Result> => msx.call("memory_search", args);
    await msx.call("memory_write", { address: "C800", data_hex: "05" });
    expect((await search({ restart: true })).total).toBe(0x3fff);
    await msx.call("memory_write", { address: "C800", data_hex: "04" });
    await msx.call("memory_write", { address: "7000", data_hex: "03", verify: false });
    await msx.call("io_write", { port: "FF", value: 5 });
    expect((await search({ changed: true })).matches).toMatchObject([
      { address: "C800", segment: 0, value: "04" },
    ]);
    expect((await search({ text: "AB" })).matches).toContainEqual(
      expect.objectContaining({ address: "4000" }),
    );
  });

  test.runIf(hasAssembler)("the memory mapper's segments are banks too", async () => {
    await msx.boot(undefined, { machine: "C-BIOS_MSX2" });
    const path = userFile("ram.noi", "DEF _five 0x58000\nDEF _six 0x68000");
    await msx.call("symbols_load", { path, replace: true });
    // call leaf; ret
    for (const address of ["five", "six"]) await msx.call("memory_write", { address, data_hex: "cd00c1c9" });
    await set({ address: "six" });
    const source =
      "ld a,5\nout (0xfe),a\ncall 0x8000\nld a,6\nout (0xfe),a\ncall 0x8000\nret\nds 0xc100-$\nleaf: ret";
    await msx.call("asm_load", { source, address: "C000", execute: "call" });
    expect(await msx.call("cpu_snapshot")).toMatchObject({ state: "stopped", symbol: "_six", segment: 6 });
    await msx.call("memory_write", { address: "five+1", data_hex: "55" });
    expect([await read({ address: "five" }), await read({ address: "8000" })]).toEqual(["cd55c1", "cd00c1"]);
    await msx.debug("step");
    expect((await msx.call("stack")).frames.slice(0, 2)).toMatchObject([
      { symbol: "leaf" },
      { symbol: "_six+3", segment: 6 },
    ]);
  });
});
