// Checks step_over and step_out against a run that was single-stepped. What they should do is worked
// out with hindsight and from addresses alone, so it shares nothing with the debugger's rule.

import { z } from "@retro/mcp-kit";
import type { TestClient } from "@retro/test-kit/client";
import { hex4 } from "./server.js";

const report = z.object({
  state: z.string(),
  address: z.string().default(""),
  note: z.string().optional(),
  registers: z.record(z.string(), z.string()).default({}),
  next: z.array(z.object({ bytes: z.string(), text: z.string() })).default([]),
});
type Report = z.infer<typeof report>;

export interface Subject {
  /** Puts the program at its first instruction, and returns that stop. */
  restart(): Promise<unknown>;
  /** Where the comparison ends, if not at the program's exit. */
  end?: string;
  /** By the address of a call: where its caller goes on, if that is not right behind it. */
  resumes?: ReadonlyMap<string, string>;
}

interface Call {
  /** Indices into the run. */
  at: number;
  end?: number;
  /** Where a floating-point emulator came back to the instruction that it had written over its INT. */
  rewritten?: number;
  /** The instructions of the routine itself. */
  inside: number[];
  resume: string;
  parent: Call | undefined;
}

interface Check {
  tool: "step_over" | "step_out";
  from: number;
  to: number;
}

export interface Comparison {
  steps: number;
  calls: number;
  step_over: number;
  step_out: number;
  /** Right stops that came with a note. */
  noted: number;
  wrong: string[];
}

const MIN_LEAP = 12;
const OVERLAY_CALL = "cd3f";
const isEmulatedFpu = (bytes: string): boolean => /^cd3[4-9a-d]/.test(bytes);
const stateOf = ({ address, registers: { ss, sp, bp, ax, cx } }: Report): string =>
  `${address} with ${ss}:${sp}, ${bp}, ${ax}, ${cx}`;

function findCalls(run: readonly Report[], resumes: Subject["resumes"]): Call[] {
  const calls: Call[] = [];
  const returnedTo = new Map<string, Call>();
  let open: Call | undefined;
  const chain = (call = open): Call[] => (call ? [call, ...(call.parent ? chain(call.parent) : [])] : []);

  for (const [index, { address, next }] of run.entries()) {
    const jumped = /^(i?ret|jmp|int)/.test(run[index - 1]?.next[0]?.text ?? "");
    const mayEnd = (call: Call): boolean => jumped || isEmulatedFpu(run[call.at]?.next[0]?.bytes ?? "");
    // A second return from one call is a longjmp, which ends whatever that call's caller has called since.
    const again = /^ret/.test(run[index - 1]?.next[0]?.text ?? "") ? returnedTo.get(address) : undefined;
    const ended =
      chain().find((call) => call.resume === address && mayEnd(call)) ??
      (again && chain().find((call) => call.parent === again.parent));
    while (ended && open && open !== ended.parent) {
      open.end = index;
      open = open.parent;
    }
    if (ended?.resume === address) returnedTo.set(address, ended);
    if (
      open &&
      jumped &&
      address === run[open.at]?.address &&
      isEmulatedFpu(run[open.at]?.next[0]?.bytes ?? "")
    )
      open.rewritten = index;
    if (!open?.rewritten) open?.inside.push(index);

    const { bytes = "", text = "" } = next[0] ?? {};
    if (!/^(call|int) /.test(text) && !isEmulatedFpu(bytes)) continue;
    const length = bytes.length / 2 + (bytes === OVERLAY_CALL ? 3 : 0);
    const behind = `${address.slice(0, 5)}${hex4(Number.parseInt(address.slice(5), 16) + length)}`;
    const resume = resumes?.get(address) ?? behind;
    // Such as the interrupt in one of Borland's stubs, which is a jump in all but name.
    if (resume === "") continue;
    open = { at: index, inside: [], resume, parent: open };
    calls.push(open);
  }
  return calls;
}

/** From the first of these stops to the last, by a breakpoint as far as one can tell them apart. */
async function advance(client: TestClient, stops: readonly Report[]): Promise<void> {
  const places = stops.map(({ address, registers }) => `${address} ${registers.sp}`);
  const firsts = new Map([...places.entries()].reverse().map(([index, place]) => [place, index]));
  const furthest = places.findLastIndex((place, index) => firsts.get(place) === index);
  const leap = furthest > MIN_LEAP ? stops[furthest] : undefined;
  if (leap) {
    const { id } = await client.call("breakpoint_set", {
      address: leap.address,
      condition: `sp == 0x${leap.registers.sp}`,
    });
    await client.call("continue");
    await client.call("breakpoint_delete", { id });
  }
  const count = stops.length - 1 - (leap ? furthest : 0);
  if (count > 0) await client.call("step", { count, timeout: 50 });
}

/** Steps over every call, and out of it from its first, its middle and its last instruction. */
export async function compareWithSingleSteps(client: TestClient, subject: Subject): Promise<Comparison> {
  const call = async (tool: string, args = {}): Promise<Report> =>
    report.parse(await client.call(tool, args));
  const run = [report.parse(await subject.restart())];
  while (run.at(-1)?.state === "stopped" && run.at(-1)?.address !== subject.end) run.push(await call("step"));

  const calls = findCalls(run, subject.resumes);
  let checks = calls
    .flatMap(({ at, end, rewritten, inside }): Check[] => {
      if (end === undefined) return [];
      const starts = new Set([inside[0], inside[inside.length >> 1], inside.at(-1)]);
      const outs = [...starts].flatMap((from): Check[] =>
        from ? [{ tool: "step_out", from, to: rewritten ?? end }] : [],
      );
      return [{ tool: "step_over", from: at, to: end }, ...outs];
    })
    .sort((a, b) => a.from - b.from);
  const result: Comparison = {
    steps: run.length,
    calls: calls.length,
    step_over: 0,
    step_out: 0,
    noted: 0,
    wrong: [],
  };

  // Each pass makes as many checks as do not overlap.
  while (checks.length > 0) {
    await subject.restart();
    let at = 0;
    const later: Check[] = [];
    for (const check of checks) {
      const { tool, from, to } = check;
      const [start, expected] = [run[from], run[to]];
      if (from < at || !start || !expected) {
        later.push(check);
        continue;
      }
      await advance(client, run.slice(at, from + 1));
      const stop = await call(tool, { timeout: 30 });
      result[tool]++;
      at = to;
      if (stateOf(stop) === stateOf(expected)) result.noted += Number(stop.note !== undefined);
      else {
        result.wrong.push(
          `${tool} at ${start.address}: ${stateOf(stop)}, not ${stateOf(expected)}. ${stop.note ?? ""}`,
        );
        at = Infinity;
        await client.call("pause");
      }
    }
    checks = later;
  }
  return result;
}
