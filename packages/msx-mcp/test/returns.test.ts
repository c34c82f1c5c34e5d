import { beforeAll, describe, expect, test } from "vitest";
import { hasAssembler, hasOpenMsx, type Result, useMsx } from "./support/server.js";

/** Lines are joined by a slash. `site` makes the call, and the step is to end at `goal`. */
interface Case {
  caller?: string;
  routine: string;
  /** Whether the routine returns, so that there is nothing to remark. */
  returns: boolean;
}

const PLAIN = "site: call routine / goal: nop";
const ELSEWHERE = "site: call routine / nop";
const SPIN = "ld bc,6000 / spin: dec bc / ld a,b / or c / jr nz,spin";
const SKIP_TEXT = "next: ld a,(hl) / inc hl / call nothing / or a / jr nz,next";
const WITH_TEXT = 'site: call routine / db "text",0 / goal: nop';
const CLEARED = { bc: 0, de: 0, hl: 0, ix: 0, iy: 0, bc2: 0, de2: 0, hl2: 0 };
const FAR = "ds 0x500";
const CATCHES = `ld (saved),sp / call outer / jr $ / ${FAR} / goal: jr $ / outer: push bc / ${ELSEWHERE} / pop bc / ret`;

const CASES: Record<string, Case> = {
  "makes a frame for its caller": {
    routine: "pop hl / push ix / ld ix,0 / add ix,sp / middle: jp (hl)",
    returns: true,
  },
  "exchanges its return address": { routine: "ex (sp),hl / middle: jp (hl)", returns: true },
  "drops its arguments": {
    caller: `push bc / push bc / ${PLAIN}`,
    routine: "nop / middle: pop iy / pop af / pop af / jp (iy)",
    returns: true,
  },
  "moves its return address, and takes long": {
    caller: `push bc / ${PLAIN}`,
    routine: `pop hl / pop bc / push hl / ${SPIN} / middle: ret`,
    returns: true,
  },
  "keeps its return address in memory": {
    routine: "pop hl / ld (saved),hl / ld hl,on / jp (hl) / on: ld hl,(saved) / push hl / ret",
    returns: true,
  },
  "jumps behind inline text": {
    caller: WITH_TEXT,
    routine: `pop hl / ${SKIP_TEXT} / middle: jp (hl)`,
    returns: true,
  },
  "returns behind inline text": {
    caller: WITH_TEXT,
    routine: `ex (sp),hl / middle: nop / ${SKIP_TEXT} / ex (sp),hl / ret`,
    returns: true,
  },
  "changes its return address in place": {
    caller: "site: call routine / db 0 / goal: nop",
    routine: "push hl / ld hl,2 / add hl,sp / middle: inc (hl) / pop hl / ret",
    returns: true,
  },
  "jumps by way of the stack": { routine: "nop / ld de,on / push de / middle: ret / on: ret", returns: true },
  "calls through CALSLT": { routine: "ld ix,0x138 / ld iy,0 / middle: call 0x1C / ei / ret", returns: true },
  "is RST 30h": { caller: "site: rst 0x30 / db 0 / dw 0x138 / goal: ei", routine: "", returns: true },
  ...Object.fromEntries(
    Object.entries({ lower: "0xD000", higher: "0xE800", "barely higher": "0xE080" }).flatMap(
      ([where, stack]) => [
        [
          `works on a ${where} stack`,
          {
            routine: `ld (saved),sp / ld sp,${stack} / call nothing / jp on / on: ${SPIN} / middle: ld sp,(saved) / ret`,
            returns: true,
          },
        ],
        [
          `keeps SP on a ${where} stack`,
          {
            routine: `ld hl,0 / add hl,sp / ld sp,${stack} / push hl / jp middle / middle: pop hl / ld sp,hl / ret`,
            returns: true,
          },
        ],
        [
          `returns on a ${where} stack`,
          { routine: `pop hl / ld sp,${stack} / middle: push hl / ret`, returns: true },
        ],
        [
          `starts afresh on a ${where} stack`,
          {
            caller: ELSEWHERE,
            routine: `nop / middle: ld sp,${stack} / jp goal / ${FAR} / goal: jr $`,
            returns: false,
          },
        ],
      ],
    ),
  ),
  "picks from a table behind the call": {
    caller: "site: call routine / dw nothing,goal",
    routine: `pop de / ld hl,2 / add hl,de / ld a,(hl) / inc hl / ld h,(hl) / ld l,a / jp (hl) / ${FAR} / goal: jr $`,
    returns: false,
  },
  "returns for its caller too": {
    caller: `call outer / goal: jr $ / outer: nop / ${ELSEWHERE}`,
    routine: "pop hl / ret",
    returns: false,
  },
  "drops its return address and jumps": {
    caller: ELSEWHERE,
    routine: `nop / middle: pop af / jp goal / ${FAR} / goal: jr $`,
    returns: false,
  },
  "jumps back into its caller's loop": {
    caller: `goal: nop / ${ELSEWHERE}`,
    routine: "pop hl / jp goal",
    returns: false,
  },
  "longjmps by RET": {
    caller: CATCHES,
    routine: "call deeper / ret / deeper: nop / middle: ld sp,(saved) / ld hl,goal / push hl / ret",
    returns: false,
  },
  "longjmps by JP": {
    caller: CATCHES,
    routine: `${SPIN} / middle: call deeper / ret / deeper: ld sp,(saved) / jp goal`,
    returns: false,
  },
};

describe.runIf(hasOpenMsx && hasAssembler)("the end of a routine", () => {
  const msx = useMsx();
  beforeAll(async () => {
    await msx.boot("MAZE.ROM");
    await msx.debug("continue", { until: "round" });
  });

  async function load({ caller = PLAIN, routine }: Omit<Case, "returns">): Promise<void> {
    const lines = `start: ld sp,0xE000 / ${caller} / jr $ / nothing: ret / saved: dw 0 / ds 16 / routine: ${routine}`;
    await msx.call("asm_load", { source: lines.replaceAll(" / ", "\n"), address: "C100" });
  }

  async function stepFrom(label: string, action: string): Promise<Result> {
    await msx.call("register_write", { values: { pc: "start", ...CLEARED, iff1: 1, iff2: 1 } });
    await msx.debug("continue", { until: label });
    return msx.debug(action, { timeout: 20 });
  }

  test.each(Object.entries(CASES))("is found when it %s", async (_, { returns, ...code }) => {
    await load(code);
    const starts = [["site", "step_over"]];
    if (code.routine !== "") starts.push(["routine", "step_out"]);
    if (code.routine.includes("middle:")) starts.push(["middle", "step_out"]);
    for (const [label = "", action = ""] of starts) {
      const { reason, symbol, note } = await stepFrom(label, action);
      expect({ reason, symbol, note }, `${action} at ${label}`).toEqual({
        reason: "step",
        symbol: "goal",
        note: returns ? undefined : expect.stringContaining("did not return"),
      });
    }
  });

  test.each([
    ["returns", PLAIN, "ret", undefined],
    ["returns by a jump", PLAIN, "pop hl / jp (hl)", undefined],
    [
      "returns from another stack",
      PLAIN,
      "ld (saved),sp / ld sp,0xE080 / call nothing / ld sp,(saved) / ret",
      undefined,
    ],
    ["longjmps", CATCHES, "ld sp,(saved) / pop hl / ld hl,goal / jp (hl)", "came here instead"],
    [
      "longjmps to a call",
      "site: call routine / nop / on: call goal / goal: jr $",
      "ld sp,0xE000 / jp on",
      "only here",
    ],
  ])("is found when it %s after a long time", async (_, caller, end, note) => {
    await load({ caller, routine: `ld b,90 / wait: halt / djnz wait / ${end}` });
    const report = await stepFrom("site", "step_over");
    expect([report.symbol, report.note]).toEqual(["goal", note && expect.stringContaining(note)]);
  });

  test("is found from the middle of a long loop", async () => {
    await load({ routine: `push bc / ${SPIN} / call nothing / pop bc / pop hl / jp (hl)` });
    expect((await stepFrom("spin", "step_out")).symbol).toBe("goal");
  });

  test("is offered with a doubt if nothing shows where the address came from", async () => {
    await load({ routine: "nop / pop hl / ld (saved),hl / ld hl,0 / middle: ld hl,(saved) / jp (hl)" });
    expect(await stepFrom("middle", "step_out")).toMatchObject({
      symbol: "goal",
      note: expect.stringContaining("cannot be told"),
    });
  });

  test.each([
    ["pop hl / ld (saved),hl / jr $", "has not gone back"],
    ["ld (saved),sp / ld sp,0xD000 / ld (0xDFFE),hl / jr $", "overwritten"],
  ])("is not waited for in vain after %s", async (routine, note) => {
    await load({ routine });
    expect(await stepFrom("site", "step_over")).toMatchObject({
      reason: "step",
      steps: 0,
      note: expect.stringContaining(note),
    });
  });
});
