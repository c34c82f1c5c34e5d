import { defineTool, type Tool, z } from "@retro/mcp-kit";
import { type Desk, describeVdp } from "@retro/msx-machine";
import { LOOKS, object, stopReport } from "./shared.js";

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
  ];
}
