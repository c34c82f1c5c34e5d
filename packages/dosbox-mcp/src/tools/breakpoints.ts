import { BREAKPOINT_KINDS, type Workbench } from "@retro/dos-debug";
import { defineTool, type Tool, z } from "@retro/mcp-kit";
import { ADJUSTS, address, extra, LOOKS, list, OVERWRITES, oneOrMore, queue } from "./shared.js";

const common = { group: "debug", queue };
const breakpoint = {
  id: z.int(),
  kind: z.string(),
  address: extra,
  image: extra,
  symbol: extra,
  file_offset: extra,
  note: extra,
  interrupt: extra,
  length: extra,
  condition: extra,
  log: extra,
  hits: z.int(),
};

export function breakpointTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "breakpoint_set",
      title: "Set a breakpoint",
      description:
        "Stop before the instruction at an address, before an INT, or after an instruction that writes or reads memory.",
      hints: ADJUSTS,
      input: {
        address: address.optional().describe("1234:5678, CS:IP, DS:SI+4, image+1A2B, 0x12345 or a symbol"),
        interrupt: z.union([z.int(), z.string()]).optional().describe('In place of address: "0x21" or 33'),
        kind: z.enum(BREAKPOINT_KINDS).default("execute"),
        length: z.int().min(1).max(0x1_0000).optional().describe("Bytes to watch; default 1"),
        condition: z
          .string()
          .optional()
          .describe("Such as ah == 0x3D && word[ss:sp+2] > 5. Bare numbers are decimal"),
        log: oneOrMore
          .optional()
          .describe('Record these for trace_read and do not stop: ["cx", "word[ss:sp+2]"]'),
      },
      output: breakpoint,
      run: (request) => workbench.use(({ breakpoints }) => breakpoints.set(request)),
    }),
    defineTool({
      ...common,
      name: "breakpoint_list",
      title: "List breakpoints",
      description: "All breakpoints, or one, with how often each was hit.",
      hints: LOOKS,
      input: { id: z.int().optional() },
      output: { breakpoints: list },
      run: ({ id }) =>
        workbench.use(async ({ breakpoints }) => ({ breakpoints: await breakpoints.list(id) })),
    }),
    defineTool({
      ...common,
      name: "breakpoint_delete",
      title: "Delete breakpoints",
      description: "Delete one breakpoint, or all of them without id.",
      hints: OVERWRITES,
      input: { id: z.int().optional() },
      output: { deleted: z.array(z.int()) },
      run: ({ id }) => workbench.use(async ({ breakpoints }) => ({ deleted: await breakpoints.delete(id) })),
    }),
  ];
}
