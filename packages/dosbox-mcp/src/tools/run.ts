import type { Workbench } from "@retro/dos-debug";
import { defineTool, type Tool, z } from "@retro/mcp-kit";
import { ACTS, ADJUSTS, address, milliseconds, queue, stopReport, timeout } from "./shared.js";

const common = { group: "debug", hints: ACTS, output: stopReport, queue };
const count = z.int().min(1).max(1_000_000).default(1);

export function runTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "continue",
      title: "Continue",
      description:
        "Run until a breakpoint, the program's end or the timeout. After a timeout it is still running: call again to wait on.",
      input: { timeout, until: address.optional().describe("Also stop at this address") },
      run: ({ timeout, until }, { signal }) =>
        workbench.use(({ execution }) =>
          execution.continue({ until, signal, timeoutMs: milliseconds(timeout) }),
        ),
    }),
    defineTool({
      ...common,
      name: "pause",
      title: "Pause",
      description: "Stop the CPU where it is. Works while another call is waiting.",
      hints: { ...ADJUSTS, idempotent: true },
      input: {},
      queue: undefined,
      run: () => workbench.interject(({ execution }) => execution.pause()),
    }),
    defineTool({
      ...common,
      name: "step",
      title: "Step",
      description: "Run single instructions, entering calls and interrupts. A breakpoint on the way ends it.",
      input: { count, timeout },
      run: ({ count, timeout }, { signal, progress }) =>
        workbench.use(({ execution }) =>
          execution.step({ count, signal, onProgress: progress, timeoutMs: milliseconds(timeout) }),
        ),
    }),
    defineTool({
      ...common,
      name: "step_over",
      title: "Step over",
      description:
        "Like step, but a CALL, INT, REP or LOOP runs to its end. If it is waiting for a key at the timeout, send_keys completes it.",
      input: { count, timeout },
      run: ({ count, timeout }, { signal, progress }) =>
        workbench.use(({ execution }) =>
          execution.stepOver({ count, signal, onProgress: progress, timeoutMs: milliseconds(timeout) }),
        ),
    }),
    defineTool({
      ...common,
      name: "step_out",
      title: "Step out",
      description: "Run until the caller of the current routine or interrupt handler goes on.",
      input: { timeout },
      run: ({ timeout }, { signal }) =>
        workbench.use(({ execution }) => execution.stepOut({ signal, timeoutMs: milliseconds(timeout) })),
    }),
    defineTool({
      ...common,
      name: "step_back",
      title: "Step back",
      description:
        "Undo instructions, also after the program's end. The note says why it could not go further.",
      input: { count },
      run: ({ count }) => workbench.use(({ execution }) => execution.stepBack(count)),
    }),
  ];
}
