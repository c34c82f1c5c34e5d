import { readUserFile } from "@retro/core";
import type { Workbench } from "@retro/dos-debug";
import { defineTool, destination, hostPath, type Tool, z } from "@retro/mcp-kit";
import { extra, OVERWRITES, overwrite, path, queue, stopReport } from "./shared.js";

const MAX_STATE_FILE = 512 * 1024 * 1024;
const common = { group: "debug", hints: OVERWRITES, queue };
const name = z.string().min(1);

export function stateTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "state_save",
      title: "Save a state",
      description: "Keep the whole machine and drive C under a name, and in a file if path is given.",
      input: { name, path: path.optional(), overwrite },
      output: { name: z.string(), bytes: z.int(), states: extra, path: extra },
      run: ({ name, path, overwrite }) =>
        workbench.use(async ({ states }) => {
          const file = await destination(path, overwrite);
          const { bytes } = await states.save(name, file ? (state) => file.write(state) : undefined);
          return { name, bytes, states: states.names, path: file?.path };
        }),
    }),
    defineTool({
      ...common,
      name: "state_load",
      title: "Load a state",
      description:
        "Go back to a saved state, or the one at path, also after the program's end. Breakpoints and traces stay.",
      input: { name, path: path.optional() },
      output: stopReport,
      async run({ name, path }) {
        const state = path ? await readUserFile(hostPath(path), MAX_STATE_FILE) : undefined;
        return workbench.use(({ states }) => states.load(name, state));
      },
    }),
  ];
}
