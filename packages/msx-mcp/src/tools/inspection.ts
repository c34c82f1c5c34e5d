import { defineTool, MAX_INLINE_ROWS, type Tool, z } from "@retro/mcp-kit";
import { type Desk, describeVdp, parseNumber } from "@retro/msx-machine";
import { flag, LOOKS, number, object, space, stopReport, text } from "./shared.js";

const [group, queue] = ["debug", "local"];

export function inspectionTools(desk: Desk): Tool[] {
  const { local } = desk;
  return [
    defineTool({
      name: "msx_local_cpu_snapshot",
      title: "CPU snapshot",
      description:
        "Registers and the next instructions at an exact instruction boundary, without stopping the CPU.",
      group: "local",
      hints: LOOKS,
      input: {},
      output: stopReport,
      queue,
      run: () => local.use(({ execution }) => execution.report()),
    }),
    defineTool({
      name: "msx_local_disassemble",
      title: "Disassemble",
      description: "Z80 instructions from an address, or from PC.",
      group,
      hints: LOOKS,
      input: { address: number.optional(), count: z.int().min(1).max(MAX_INLINE_ROWS).default(16) },
      uncut: true,
      output: { instructions: z.array(object), next_address: z.string() },
      queue,
      run: ({ address, count }) => local.use((session) => session.disassemble(address, count)),
    }),
    defineTool({
      name: "msx_local_vdp",
      title: "VDP state",
      description: "The video mode, registers, table addresses, palette and sprites.",
      group,
      hints: LOOKS,
      input: {},
      output: {
        chip: z.string(),
        mode: z.string(),
        name: z.string(),
        width: z.int(),
        height: z.int(),
        display_enabled: z.boolean(),
        page: z.int(),
        registers: z.array(z.string()),
        tables: object,
        palette: z.array(z.string()),
        sprite_settings: object.optional(),
        sprites: z.array(object),
      },
      queue,
      run: () => local.use(({ machine }) => describeVdp(machine)),
    }),
    defineTool({
      name: "msx_local_memory_search",
      title: "Search memory",
      description:
        "Find a pattern or text in the CPU's 64 KB or in VRAM. To find a variable, search for its value, let it change, and narrow with value or changed.",
      group,
      hints: { ...LOOKS, idempotent: false },
      input: {
        pattern: text.describe("Hex, with ?? for any byte"),
        text,
        value: number.optional(),
        changed: z.union([z.boolean(), z.enum(["increased", "decreased"])]).optional(),
        size: z.literal([1, 2]).optional(),
        space: space.optional(),
        restart: flag.describe("Do not narrow the last search"),
        limit: z.int().min(1).max(MAX_INLINE_ROWS).default(50),
      },
      output: { space, total: z.int(), matches: z.array(object), note: text },
      queue,
      run: ({ value, limit, ...request }) =>
        local.use(({ search }) =>
          search.search(
            { ...request, value: value === undefined ? undefined : parseNumber(value, "value", 0xffff) },
            limit,
          ),
        ),
    }),
  ];
}
