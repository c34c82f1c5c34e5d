import { badArgument } from "@retro/core";
import { defineTool, type Tool, z } from "@retro/mcp-kit";
import { BREAKPOINT_KINDS, type Desk, parseInput } from "@retro/msx-machine";
import {
  ACTS,
  ADJUSTS,
  flag,
  milliseconds,
  number,
  OVERWRITES,
  object,
  oneOrMore,
  path,
  stopReport,
  text,
  timeout,
  userPath,
} from "./shared.js";

const [group, queue] = ["debug", "local"];
const STEPS = { step: "step", step_over: "stepOver", step_out: "stepOut" } as const;

function required<T>(value: T | undefined, name: string, action: string): T {
  if (value === undefined) throw badArgument(`Action ${action} needs ${name}.`);
  return value;
}

/** An argument that would be ignored is a misunderstanding. */
function unwanted(args: Record<string, unknown>, action: string): void {
  const given = Object.keys(args).filter((name) => args[name] !== undefined);
  if (given.length > 0) throw badArgument(`Action ${action} takes no ${given.join(" or ")}.`);
}

export function debugTools(desk: Desk): Tool[] {
  const { local } = desk;
  return [
    defineTool({
      name: "msx_local_debug",
      title: "Run, step or pause",
      description:
        "Move the CPU and return a stop report. Steps serve interrupts unseen. Action frames runs count frames and stops. A timeout leaves it running.",
      group,
      hints: ACTS,
      input: {
        action: z.enum(["pause", "continue", "step", "step_over", "step_out", "step_back", "frames"]),
        count: z.int().min(1).max(1_000_000).optional(),
        until: number.optional().describe("For continue: an address to stop at"),
        timeout,
      },
      output: stopReport,
      queue: ({ action }) => (action === "pause" ? undefined : queue),
      run({ action, count, until, timeout }, { signal }) {
        const wait = { signal, timeoutMs: milliseconds(timeout) };
        unwanted(
          action === "pause" ? { count, until } : action === "continue" ? { count } : { until },
          action,
        );
        if (action === "pause") return local.interject(({ execution }) => execution.pause());
        return local.use(({ execution }) => {
          if (action === "continue") return execution.continue({ ...wait, until });
          if (action === "frames") return execution.frames({ ...wait, count });
          if (action === "step_back") return execution.stepBack(count ?? 1, wait);
          return execution[STEPS[action]]({ ...wait, count });
        });
      },
    }),
    defineTool({
      name: "msx_local_breakpoint",
      title: "Breakpoints",
      description:
        "Set, list or delete breakpoints and watchpoints. A watchpoint stops after the access. Without id, delete removes all.",
      group,
      hints: ADJUSTS,
      input: {
        action: z.enum(["set", "list", "delete"]),
        address: number.optional().describe("A port, for the io kinds"),
        kind: z.enum(BREAKPOINT_KINDS).optional(),
        length: z.int().min(1).max(0x10000).optional(),
        slot: number.optional().describe("Such as 1 or 3-2"),
        segment: z.int().min(0).max(254).optional().describe("Mapper segment or ROM block"),
        condition: text.describe(
          "Such as a == 5 && word[sp] > 0x4000. A watchpoint also has value and address",
        ),
        id: z.int().optional(),
      },
      output: { id: z.int().optional(), deleted: z.array(z.int()).optional(), breakpoints: z.array(object) },
      queue,
      run: ({ action, id, ...request }) =>
        local.use(async ({ breakpoints }) => {
          unwanted({ set: { id }, delete: request, list: { id, ...request } }[action], action);
          if (action === "set") {
            const point = await breakpoints.set({
              ...request,
              address: required(request.address, "an address", action),
            });
            return { id: point.id, breakpoints: [point] };
          }
          const deleted = action === "delete" ? await breakpoints.delete(id) : undefined;
          return { deleted, breakpoints: await breakpoints.list() };
        }),
    }),
    defineTool({
      name: "msx_local_input",
      title: "Hold keys or a joystick",
      description:
        "Hold keys on the real matrix, or joystick switches, for an exact number of frames, then let go. A paused CPU runs just those frames and stops again.",
      group: "local",
      hints: ACTS,
      input: {
        hold: oneOrMore.optional().describe('Such as ["LEFT", "SPACE"] or ["JOY_UP", "JOY_A", "JOY2_B"]'),
        frames: z.int().min(1).max(3600).default(6),
      },
      waits: true,
      output: stopReport,
      queue,
      run: ({ hold = [], frames }, { signal }) =>
        local.use(async (session) =>
          session.input(parseInput([hold].flat(), await session.machine.charset()), frames, signal),
        ),
    }),
    defineTool({
      name: "msx_local_register_write",
      title: "Write registers",
      description: "Set registers or flags of the stopped CPU.",
      group,
      hints: OVERWRITES,
      input: {
        values: z.record(z.string(), number).describe('Such as {"hl": "C000", "zf": 1}. Strings are hex'),
      },
      output: stopReport,
      queue,
      run: ({ values }) => local.use((session) => session.writeRegisters(values)),
    }),
    defineTool({
      name: "msx_local_symbols_load",
      title: "Load symbols",
      description:
        "Add the symbols of an assembler's or linker's label or map file. They work as addresses, and show in stops and listings.",
      group,
      hints: { ...ADJUSTS, idempotent: true },
      input: { path, replace: flag.describe("Forget those loaded before") },
      output: { format: z.string(), loaded: z.int(), total: z.int(), note: text },
      queue,
      run: ({ path, replace }) => desk.loadSymbols(userPath(desk, path), replace),
    }),
  ];
}
