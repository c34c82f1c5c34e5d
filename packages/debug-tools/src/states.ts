import { joinNotes, type NamedState } from "@retro/core";
import type { Debugger, Model, SavedState } from "@retro/debugger";
import {
  defineTool,
  destination,
  hostPath,
  LOOKS,
  OVERWRITES,
  overwrite,
  path,
  type Tool,
  z,
} from "@retro/mcp-kit";
import { type FieldsOf, integer, objects, text } from "./fields.js";
import { type Host, naming, type Shape } from "./host.js";

export interface StateChoice {
  /** Absent only beside a path. */
  name: string | undefined;
  /** A state file, by its absolute path. */
  path: string | undefined;
  /** Whose name it is: an absolute path, or a file name. */
  program: string | undefined;
}

/** States outlive their machine, so a load may have to start one, and a list needs none. */
export interface StateKeeper<M extends Model> {
  list(): Promise<NamedState[]>;
  load(choice: StateChoice, signal: AbortSignal): Promise<object>;
  /** More for the result of a save. */
  afterSave(machine: Debugger<M>): Promise<object & { note?: string | undefined }>;
  /** What `afterSave` and `load` return beside the state's own fields. `load` always has a stop report. */
  fields: { save: Shape; load: Shape };
}

const MAX_LISTED = 80;
const DEFAULT_NAME = "quicksave";

const choice = {
  name: z.string().min(1).optional().describe(`Default: ${DEFAULT_NAME}`),
  path: path.optional().describe("A state file"),
};
const program = z.string().min(1).optional().describe("Whose state, if not the loaded program's");
const state = {
  name: text,
  program: text,
  path: text,
  bytes: integer,
  note: text,
} satisfies FieldsOf<SavedState>;

const nameOf = (given: { name?: string | undefined; path?: string | undefined }): string | undefined =>
  given.name ?? (given.path ? undefined : DEFAULT_NAME);

export function stateTools<M extends Model>(
  host: Host<M>,
  keeper: StateKeeper<M>,
): Record<"save" | "load" | "list", Tool> {
  const outputOf = (fields: Shape): Shape => ({ ...state, ...fields });
  return {
    save: defineTool({
      ...naming(host, "state_save", "Save a state"),
      description:
        "Keep the machine and the files that the program has touched: under a name of this program's, which outlives the server, or at path.",
      hints: OVERWRITES,
      input: { ...choice, overwrite },
      output: outputOf(keeper.fields.save),
      run: (args) =>
        host.use(async (machine) => {
          const file = await destination(args.path, args.overwrite, host.folder);
          const saved = await machine.states.save(nameOf(args), file);
          const more = await keeper.afterSave(machine);
          return { ...saved, ...more, note: joinNotes(saved.note, more.note) };
        }),
    }),
    load: defineTool({
      ...naming(host, "state_load", "Load a state"),
      description:
        "Go back to a saved state, also after the program's end. Breakpoints and traces stay. Another program's state launches it.",
      hints: OVERWRITES,
      input: { ...choice, program },
      output: outputOf({ ...host.stopReport, ...keeper.fields.load }),
      async run(args, { signal }) {
        const path = args.path && hostPath(args.path, host.folder);
        const program = args.program?.match(/[\\/]/) ? hostPath(args.program, host.folder) : args.program;
        return { ...(await keeper.load({ name: nameOf(args), path, program }, signal)) };
      },
    }),
    list: defineTool({
      ...naming(host, "state_list", "List states"),
      description: "The named states of all programs, newest first.",
      hints: LOOKS,
      input: { program: text.describe("Part of its path"), offset: z.int().min(0).default(0) },
      output: { states: objects, total: z.int(), note: text },
      queue: undefined,
      async run({ program = "", offset }) {
        const all = (await keeper.list())
          .filter((state) => state.program.toLowerCase().includes(program.toLowerCase()))
          .sort((first, second) => second.saved_at.localeCompare(first.saved_at));
        const end = offset + MAX_LISTED;
        const note =
          end < all.length ? `More follow from offset ${end}. Give program to see fewer.` : undefined;
        return { states: all.slice(offset, end), total: all.length, note };
      },
    }),
  };
}
