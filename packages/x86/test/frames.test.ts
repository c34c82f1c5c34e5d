import { expect, it } from "vitest";
import { FrameTracker } from "../src/index.js";

const START = { ss: 1, sp: 0x100 };

/** An event is what happens, the stack slot as SS:SP, and the return address in that slot. */
function kindsOfReturns(trace: string): string {
  const frames = new FrameTracker(START);
  const kinds = trace.split(", ").flatMap((event) => {
    const [what, ...numbers] = event.split(/[ :]/);
    const [ss = 0, sp = 0, word = 0] = numbers.map((text) => Number.parseInt(text, 16));
    if (what === "ret" || what === "iret") return [frames.returning({ ss, sp, word })];
    frames.entered({ ss, sp, word });
    return [];
  });
  return kinds.join(" ");
}

it.each([
  ["a plain return", "ret 1:100 F", "frame"],
  ["a return after locals are dropped", "ret 1:120 F", "frame"],
  [
    "two calls in a row",
    "call 1:FE A, ret 1:FE A, call 1:FE B, ret 1:FE B, ret 1:100 F",
    "callee callee frame",
  ],
  [
    "recursion from one site",
    "call 1:FE A, call 1:FC A, ret 1:FC A, ret 1:FE A, ret 1:100 A",
    "other callee frame",
  ],
  ["pop, then call", "call 1:100 A, ret 1:100 A, ret 1:102 F", "callee frame"],
  ["call $+3; pop", "call 1:FE A, ret 1:100 F", "frame"],
  ["call $+3; pop, then a call", "call 1:FE A, call 1:FE B, ret 1:FE B, ret 1:100 F", "callee frame"],
  ["call $+3; pop in a callee", "call 1:FE A, call 1:FC B, ret 1:FE A, ret 1:100 F", "callee frame"],
  ["a callee that skips inline data", "call 1:FE A, ret 1:FE A9, ret 1:100 F", "callee frame"],
  ["a jump by push and ret", "ret 1:FE B, ret 1:100 F", "other frame"],
  [
    "a callee's jump by push and ret",
    "call 1:FE A, ret 1:FC B, ret 1:FE A, ret 1:100 F",
    "other callee frame",
  ],
  ["a callee that pops its arguments by hand", "call 1:FE A, ret 1:102 A, ret 1:104 F", "callee frame"],
  ["a callee that returns to its caller's caller", "call 1:FE A, call 1:FC B, ret 1:100 F", "frame"],
  [
    "an interrupt in a callee",
    "call 1:FE A, int 1:F8 B, iret 1:F8 B, ret 1:FE A, ret 1:100 F",
    "other callee frame",
  ],
  ["an interrupt after a pop", "int 1:102 A, iret 1:102 A, ret 1:108 F", "callee frame"],
  ["a handler that never returns", "int 1:FA A, call 1:F8 B, ret 1:100 F", "frame"],
  [
    "a handler with its own stack",
    "int 1:FA A, call 2:800 B, ret 2:800 B, iret 1:FA A, ret 1:100 F",
    "other callee frame",
  ],
  ["a call left open on another stack", "int 1:FA A, call 2:800 B, iret 1:FA A, ret 1:100 F", "callee frame"],
  ["a routine that switches stacks for a call", "call 2:800 A, ret 2:800 A, ret 1:100 F", "callee frame"],
  ["a routine that goes back to its caller's stack", "ret 2:10 F", "frame"],
])("follows %s", (_, trace, kinds) => {
  expect(kindsOfReturns(trace)).toBe(kinds);
});

it("keeps no more than one of a call that is made again and again without a return", () => {
  const frames = new FrameTracker(START);
  for (let turn = 0; turn < 100; turn++) frames.entered({ ss: 1, sp: 0xfe, word: turn % 2 });
  expect(frames.calls.length).toBeLessThanOrEqual(2);
});
