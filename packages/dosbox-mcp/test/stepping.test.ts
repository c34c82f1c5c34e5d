import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { guestProgram, hasTool, labelsOf } from "@retro/test-kit";
import type { TestClient } from "@retro/test-kit/client";
import { describe, expect, test } from "vitest";
import { FORK, startQemu } from "./support/emulators.js";
import { addressesOf, hex4, programCopy, useServer } from "./support/server.js";
import { compareWithSingleSteps } from "./support/single-steps.js";

type Report = Record<string, unknown>;

const PROGRAM = "DETOURS.COM";
const offsetOf = labelsOf(PROGRAM);

/** Leaves DETOURS.COM at its first instruction, and can put it back there without a new launch. */
async function prepare(client: TestClient, entry: Report) {
  const at = addressesOf(PROGRAM, entry);
  const data_hex = readFileSync(guestProgram(PROGRAM)).toString("hex");
  const restart = async (): Promise<Report> => {
    await client.call("memory_write", { address: at("start"), data_hex });
    await client.call("register_write", { values: entry.registers });
    return client.call("step");
  };
  const stubs = hex4(Number.parseInt(at("start").slice(0, 4), 16) + offsetOf("stub_segment") / 16);
  const names = readFileSync(guestProgram("DETOURS.SYM"), "utf8").match(/^\w+(?=_resume )/gm) ?? [];
  const resumes = new Map([
    ...names.map((name) => [at(`${name}_site`), at(`${name}_resume`)] as const),
    [`${stubs}:0000`, ""],
    [`${stubs}:0020`, ""],
  ]);
  const runTo = async (label: string): Promise<void> => {
    await restart();
    expect(await client.call("continue", { until: at(label) })).toMatchObject({ address: at(label) });
  };
  return { at, stubs, runTo, subject: { restart, resumes, end: at("finish") } };
}

function steppingContract(client: TestClient, start: () => Promise<Report>): void {
  test("step_over and step_out end where single steps show that the caller goes on", async () => {
    const { at, runTo, subject } = await prepare(client, await start());
    const result = await compareWithSingleSteps(client, subject);
    expect(result).toMatchObject({ wrong: [], step_over: result.calls });
    expect(result.calls).toBeGreaterThan(50);

    await runTo("grow_site");
    expect(await client.call("step_over")).not.toHaveProperty("note");
    await runTo("thrown_site");
    expect(await client.call("step_over", { count: 3 })).toMatchObject({
      address: at("caught"),
      steps: 1,
      note: expect.stringContaining("cannot tell"),
    });
  }, 180_000);
}

describe("embedded DOSBox", () => {
  const client = useServer();
  const launch = (name = PROGRAM): Promise<Report> => client.call("launch", { program: programCopy(name) });
  steppingContract(client, launch);

  test("hardware interrupts in between change nothing", async () => {
    const entry = await launch();
    const { at, subject } = await prepare(client, entry);
    await client.call("register_write", { values: { ip: offsetOf("with_timer") } });
    await client.call("continue", { until: at("start") });
    const { id } = await client.call("breakpoint_set", { interrupt: 8, log: "ip" });
    expect(await compareWithSingleSteps(client, subject)).toMatchObject({ wrong: [] });
    expect((await client.call("trace_read", { id, limit: 1 })).total).toBeGreaterThan(50);
  }, 180_000);

  test("an overlay call's data is listed as data, and stack sees through both managers", async () => {
    const { at, stubs, runTo } = await prepare(client, await launch());
    const callers = async (): Promise<unknown> => (await client.call("stack")).frames;
    await runTo("overlay_bottom");
    expect(await client.call("disassemble", { address: at("nested_site"), count: 3 })).toMatchObject({
      instructions: [
        { text: "int 3Fh", service: "overlay manager" },
        { text: expect.stringMatching(/^db 0x01, 0x\w\w, 0x\w\w$/) },
        { address: at("nested_resume"), text: "retf" },
      ],
    });
    expect(await callers()).toMatchObject([
      { function: at("overlaid") },
      { address: at("nested_resume"), function: at("overlaid") },
      { address: at("overlay_resume"), function: at("overlays") },
      { address: at("microsoft", 3) },
    ]);
    await runTo("evicting");
    expect(await callers()).toMatchObject([
      { function: at("evicting") },
      { address: at("stub_return") },
      { address: at("borland", 3) },
    ]);
    await runTo("evicted");
    expect(await callers()).toMatchObject([{}, { address: `${stubs}:0000`, guess: true }]);
  });

  test("in virtual 8086 mode, a fault goes to the IDT's handler", async () => {
    const at = addressesOf("MONITOR.COM", await launch("MONITOR.COM"));
    await client.call("continue", { until: at("faults_site") });
    expect(await client.call("step_over")).toMatchObject({
      reason: "step",
      address: at("done"),
      registers: { bx: "0002" },
    });
  });

  test("a watchpoint sees a read of the data right behind the instruction, but no fetch", async () => {
    const { at, runTo } = await prepare(client, await launch());
    await runTo("grown");
    await client.call("register_write", { values: { ip: offsetOf("switch"), bx: 0 } });
    await client.call("breakpoint_set", { address: at("switch"), kind: "read", length: 8 });
    expect(await client.call("continue")).toMatchObject({
      reason: "watchpoint",
      access: { address: at("switch", 6), by: at("switch", 2) },
    });
  });

  test("a condition on accessed is tested for every byte of a REP", async () => {
    const at = addressesOf("FLOW.COM", await launch("FLOW.COM"));
    const wanted = Number.parseInt(at("start").slice(0, 4), 16) * 16 + labelsOf("FLOW.COM")("buffer") + 7;
    const condition = `accessed == ${wanted}`;
    await client.call("breakpoint_set", { address: at("buffer"), kind: "write", length: 20, condition });
    expect(await client.call("continue")).toMatchObject({ access: { address: at("buffer", 7) } });
  });

  const folder = process.env.RETRO_TEST_DOS_PROGRAMS;
  test.each(folder ? readdirSync(folder).filter((name) => /\.(exe|com)$/i.test(name)) : [])(
    "%s steps as it single-steps",
    async (name) => {
      await client.call("launch", { program: join(folder ?? "", name) });
      await client.call("state_save", { name: "entry" });
      const restart = (): Promise<Report> => client.call("state_load", { name: "entry" });
      const result = await compareWithSingleSteps(client, { restart });
      console.log(name, result);
      expect(result.wrong).toEqual([]);
      expect(result.step_over).toBeGreaterThan(0);
    },
    3_600_000,
  );
});

describe.runIf(FORK)("DOSBox-X", () => {
  const client = useServer();
  steppingContract(client, () =>
    client.call("launch", { program: programCopy(PROGRAM), backend: "dosbox-x" }),
  );
});

describe.runIf(hasTool("qemu-system-i386", "qemu-system-x86"))("QEMU", () => {
  const client = useServer();
  steppingContract(client, async () => {
    await client.call("attach", { port: (await startQemu("-S")).port });
    return client.call("continue", { until: "1234:0100", timeout: 40 });
  });
});
