import { badArgument, joinNotes } from "@retro/core";
import { defineTool, destination, type Tool, z } from "@retro/mcp-kit";
import { DEFAULT_STATE, type Desk } from "@retro/msx-machine";
import { changes } from "./media.js";
import { ACTS, object, overwrite, path, stopReport, text, userPath } from "./shared.js";

const MAX_LISTED = 100;

export function stateTools(desk: Desk): Tool[] {
  const { local } = desk;

  async function list(program: string | undefined): Promise<{ states: object[]; note: string | undefined }> {
    const wanted = program?.toLowerCase() ?? "";
    const all = (await local.states.list()).filter((state) => state.program.toLowerCase().includes(wanted));
    const states = all.sort((a, b) => b.saved_at.localeCompare(a.saved_at)).slice(0, MAX_LISTED);
    const note = `These are the newest ${MAX_LISTED} of ${all.length}. Give program to see fewer.`;
    return { states, note: all.length > MAX_LISTED ? note : undefined };
  }

  return [
    defineTool({
      name: "msx_local_state",
      title: "Saved states",
      description:
        "Save, load or list whole-machine states, with their ROMs and disks. Names belong to the loaded program, and outlive the server. A load needs no boot, keeps breakpoints, and leaves the CPU running or stopped as it was.",
      group: "debug",
      hints: ACTS,
      input: {
        action: z.enum(["save", "load", "list"]),
        name: text.describe("Default: quicksave"),
        path: path.optional().describe("A state file"),
        overwrite,
        program: text.describe("To load or list another program's"),
      },
      output: {
        name: text,
        program: text,
        path: text,
        bytes: z.int().optional(),
        states: z.array(object).optional(),
        ...z.object(stopReport).partial().shape,
        ...changes,
      },
      queue: "local",
      async run({ action, name, path, overwrite, program }, { signal }) {
        if (action === "list") return list(program);
        if (action === "save" && program) throw badArgument("A state is saved under the loaded program.");
        if (action === "load" && path && (name || program))
          throw badArgument("Load a path or a name, not both.");
        if (action === "load") return local.loadState({ name, path: userPath(desk, path), program }, signal);
        const file = await destination(path, overwrite, desk.settings.userRoot);
        const state = await local.use(({ states }) =>
          states.save(name ?? (file ? undefined : DEFAULT_STATE), file),
        );
        const report = await local.use(({ execution }) => execution.report());
        return { ...state, ...report, note: joinNotes(state.note, report.note) };
      },
    }),
  ];
}
