import { rmSync, utimesSync } from "node:fs";
import { labelsOf } from "@retro/test-kit";
import { expect, test } from "vitest";
import type { Result, Session } from "./session.js";

export type Launch = (session: Session, program: string, options?: Result) => Promise<Result>;

export function rebuildingCases(session: Session, launch: Launch): void {
  const { builds, registers } = session.platform;

  test("symbols come with their program, and keep_breakpoints follows them into the next build", async () => {
    const { program, symbols } = session.install(builds.first);
    expect(await launch(session, program)).toMatchObject({ symbols: { path: symbols } });
    expect(await session.breakpoints()).toEqual([]);
    const stays = await session.breakAt("call_site");
    const moves = await session.breakAt("bump", { condition: `${registers.accumulator} == 0x1234` });
    const goes = await session.breakAt("draft");
    const logs = await session.breakAt("sum", { log: registers.counter });

    session.install(builds.edited);
    expect((await launch(session, program, { keep_breakpoints: true })).breakpoints).toMatchObject({
      kept: [stays],
      moved: [{ id: moves, name: "bump" }, { id: logs }],
      lost: [{ id: goes, name: "draft" }],
    });
    expect(await session.run()).toMatchObject({ ids: [stays] });
    const stop = await session.run();
    expect(stop).toMatchObject({ ids: [moves], symbol: "bump" });
    expect(Number.parseInt(stop.registers[registers.pc], 16)).toBe(labelsOf(builds.edited)("bump"));
    await session.runTo("after_sum");
    expect((await session.call("trace_read", { id: logs })).rows.flat()).toEqual([5, 4, 3, 2, 1]);
  });

  test("a symbol file that is older than the program gets a warning, and new symbols move a breakpoint", async () => {
    const { program, symbols } = session.install(builds.first, "stale");
    utimesSync(symbols, 1e9, 1e9);
    expect((await launch(session, program)).warnings).toContainEqual(
      expect.stringMatching(/stale\.sym is older/),
    );
    const id = await session.breakAt("bump");
    const newer = session.install(builds.edited, "newer");
    const { breakpoints } = await session.call("symbols_load", { path: newer.symbols, replace: true });
    expect(breakpoints).toMatchObject({ moved: [{ id, to: { address: await session.addressOf("bump") } }] });

    const bare = session.install(builds.first, "bare");
    rmSync(bare.symbols);
    expect(await launch(session, bare.program)).not.toHaveProperty("symbols");
    await expect(session.addressOf("bump")).rejects.toThrow(/No symbols are loaded.*symbols_load/);
  });
}
