import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { hasTool } from "@retro/test-kit";
import { describe, expect, test } from "vitest";
import { hasOpenMsx, type Result, useMsx } from "./support/server.js";

/** The CPU before one instruction. */
interface Moment {
  pc: number;
  sp: number;
  opcode: number;
  operand: number;
}

/** `from` and `to` count instructions from the start of a round. */
interface Check {
  action: "step_over" | "step_out";
  from: number;
  to: number;
  escapes: boolean;
}

/** Without it, step_out is tried from one instruction of each call, and not from all. */
const EVERYWHERE = Boolean(process.env.RETRO_STEP_EVERYWHERE);
const BANKED_CALL_DATA = 4;
const [JP_HL, LD_SP_HL] = [0xe9, 0xf9];
const source = (name: string): string => fileURLToPath(new URL(`compiled/${name}`, import.meta.url));

/** Records a round with a condition of its own, which shares nothing with the debugger. */
const RECORDER = `
  set ::moments {}
  set ::recorder [debug set_condition {} {
    lappend ::moments [list [reg pc] [reg sp] [peek [reg pc]] [peek16 [expr {[reg pc] + 1}]]]
  }]`;

/** Pairs calls with their returns, from what is known of this compiler and its library. */
function checksOf(moments: Moment[], addressOf: (name: string) => number | undefined): Check[] {
  const checks: Check[] = [];
  const open: { at: number; back: number; inside: number[] }[] = [];
  let [depthAtSetjmp, inLongjmp] = [0, false];
  for (const [index, { pc, sp, opcode, operand }] of moments.entries()) {
    const next = moments[index + 1];
    if (!next) break;
    open.at(-1)?.inside.push(index);
    if (next.pc === addressOf("___setjmp")) depthAtSetjmp = open.length;
    inLongjmp ||= next.pc === addressOf("_longjmp");
    if (next.sp === sp - 2 && next.pc === operand && (opcode === 0xcd || (opcode & 0xc7) === 0xc4)) {
      const data = operand === addressOf("___sdcc_bcall") ? BANKED_CALL_DATA : 0;
      open.push({ at: index, back: pc + 3 + data, inside: [] });
      continue;
    }
    const escapes = inLongjmp && opcode === JP_HL;
    const returns =
      next.pc === open.at(-1)?.back && [0xc0, 0xc1].includes(opcode & 0xc7) && next.pc !== pc + 1;
    if (escapes) inLongjmp = false;
    for (const { at, inside } of escapes ? open.splice(depthAtSetjmp) : returns ? open.splice(-1) : []) {
      const starts = EVERYWHERE ? inside : inside.filter((_, nth) => nth === at % inside.length);
      checks.push({ action: "step_over", from: at, to: index + 1, escapes });
      for (const from of starts) checks.push({ action: "step_out", from, to: index + 1, escapes });
    }
  }
  expect(open).toEqual([]);
  return checks.sort((a, b) => a.from - b.from);
}

describe.runIf(hasOpenMsx && hasTool("sdcc", "sdcc"))("stepping through SDCC's code", () => {
  const msx = useMsx();
  const run = (command: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(command, args, { cwd: msx.folder });

  async function bootBuild(options: string[]): Promise<(name: string) => number | undefined> {
    await run("sdasz80", "-o", "start.rel", source("start.s"));
    await run("sdcc", "-mz80", ...options, "-c", source("calls.c"));
    const layout = ["--no-std-crt0", "--code-loc", "0x4100", "--data-loc", "0xC000"];
    await run("sdcc", "-mz80", ...layout, "-o", "calls.ihx", "start.rel", "calls.rel");
    await run("makebin", "-s", "32768", "-o", "16384", "calls.ihx", "calls.rom");
    await msx.call("symbols_load", { path: join(msx.folder, "calls.noi"), replace: true });
    await msx.call("boot", { cartridge: join(msx.folder, "calls.rom"), stop_on_entry: true });
    const names = readFileSync(join(msx.folder, "calls.noi"), "utf8");
    return (name) => Number(new RegExp(`^DEF ${name} (\\w+)`, "m").exec(names)?.[1]);
  }

  async function recordRound(): Promise<Moment[]> {
    await msx.debug("continue", { until: "again" });
    await msx.debug("continue", { until: "again" });
    await msx.tcl(RECORDER);
    await msx.debug("continue", { until: "again" });
    const rows = await msx.tcl("debug remove_condition $::recorder; join $::moments ,");
    const moments = rows.split(",").map((row) => {
      const [pc = 0, sp = 0, opcode = 0, operand = 0] = row.split(" ").map(Number);
      return { pc, sp, opcode, operand };
    });
    return [...moments.slice(-1), ...moments];
  }

  test.each([
    ["-DCONVENTION=1"],
    ["-DCONVENTION=1 --opt-code-size"],
    ["-DCONVENTION=0"],
    ["-DCONVENTION=0 --opt-code-size"],
  ])("each call ends where a recorded run says, with %s", { timeout: 600_000 }, async (options) => {
    const addressOf = await bootBuild([...options.split(" "), "--max-allocs-per-node", "300"]);
    const moments = await recordRound();
    const length = moments.length - 1;
    const waiting = checksOf(moments, addressOf);
    const counts = ["step_over", "step_out"].map(
      (kind) => waiting.filter(({ action }) => action === kind).length,
    );
    expect(Math.min(...counts)).toBeGreaterThan(50);
    expect(waiting.filter(({ escapes }) => escapes).length).toBeGreaterThanOrEqual(8);
    if (EVERYWHERE) console.log(`${options}: ${counts.join(" step_over, ")} step_out`);

    const place = ({ registers }: Result): number[] =>
      [registers.pc, registers.sp].map((text) => Number(`0x${text}`));
    const placeAt = (index: number): unknown[] => [moments[index]?.pc, moments[index]?.sp];
    await msx.call("register_write", { values: { iff1: 1, iff2: 1 } });
    for (let now = 0; waiting.length > 0; ) {
      const [check] = waiting.splice(
        Math.max(
          0,
          waiting.findIndex(({ from }) => from >= now),
        ),
        1,
      );
      if (!check) break;
      const { action, from, to, escapes } = check;
      const count = (from - now + length) % length;
      const start = await (count > 0 ? msx.debug("step", { count }) : msx.call("cpu_snapshot"));
      expect(place(start)).toEqual(placeAt(from));
      const end = await msx.debug(action);
      // Once a longjmp has loaded SP, the rest of it looks like any return.
      const mayRemark = escapes && !moments.slice(from, to).some(({ opcode }) => opcode === LD_SP_HL);
      expect([...place(end), end.note], `${action} at ${start.address}, ${start.symbol}`).toEqual([
        ...placeAt(to),
        mayRemark ? end.note : escapes ? expect.stringContaining("did not return") : undefined,
      ]);
      now = to;
    }
  });
});
