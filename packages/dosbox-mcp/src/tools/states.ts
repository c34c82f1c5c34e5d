import { badArgument } from "@retro/core";
import { listStates, loadNamedState, type Workbench } from "@retro/dos-debug";
import { defineTool, destination, hostPath, type Tool, z } from "@retro/mcp-kit";
import { extra, LOOKS, list, OVERWRITES, overwrite, path, queue, stopReport } from "./shared.js";

const MAX_LISTED = 80;
const common = { group: "debug", hints: OVERWRITES, queue };
const name = z.string().min(1).optional();

export function stateTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "state_save",
      title: "Save a state",
      description:
        "Keep the machine and the files that the program has touched: under a name of this program's, which outlives the server, or at path.",
      input: { name, path: path.optional(), overwrite },
      output: { name: extra, program: extra, bytes: z.int(), states: extra, path: extra, note: extra },
      run: ({ name, path, overwrite }) =>
        workbench.use(async ({ states }) => {
          if (!name && !path) throw badArgument("Give name, path or both.");
          const file = await destination(path, overwrite);
          const saved = await states.save(name, file);
          const names = (await states.list()).map((state) => state.name);
          return { ...saved, states: names.slice(0, MAX_LISTED) };
        }),
    }),
    defineTool({
      ...common,
      name: "state_load",
      title: "Load a state",
      description:
        "Go back to a saved state, or the one at path, also after the program's end. Breakpoints and traces stay.",
      input: {
        name,
        path: path.optional(),
        program: z
          .string()
          .min(1)
          .optional()
          .describe("Whose name it is, if not the loaded program's; launches it"),
      },
      output: stopReport,
      async run({ name, path, program }) {
        if (path) return workbench.use(({ states }) => states.loadFile(hostPath(path), name));
        if (!name) throw badArgument("Give name or path. state_list has the names.");
        return loadNamedState(workbench, name, program?.match(/[\\/]/) ? hostPath(program) : program);
      },
    }),
    defineTool({
      name: "state_list",
      title: "List states",
      description: "The named states of all programs, newest first.",
      group: "debug",
      hints: LOOKS,
      input: { offset: z.int().min(0).default(0) },
      output: { states: list, total: z.int() },
      async run({ offset }) {
        const states = (await listStates()).sort((a, b) => b.saved_at.localeCompare(a.saved_at));
        return { states: states.slice(offset, offset + MAX_LISTED), total: states.length };
      },
    }),
  ];
}
