import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, joinNotes, type NamedState, NamedStates, readUserFile, stateFolderOf } from "@retro/core";
import type { StopReport } from "./model.js";
import { MAX_STATE_BYTES, STATE_FILE, unseal } from "./sealed.js";
import type { Workbench } from "./workbench.js";

/** Nothing is written there until a state is saved. */
export const namedStates = (): NamedStates =>
  new NamedStates(join(stateFolderOf("dosbox-mcp"), "states", "v1"));

/** Of every program, with or without a machine. */
export const listStates = (): Promise<NamedState[]> => namedStates().list();

/**
 * Loads the state of that name that belongs to the loaded program, or to `program`: a path or a file name.
 * Another program is launched first, so that the state gets its own folder. If that is gone, the loaded one serves.
 */
export async function loadNamedState(
  workbench: Workbench,
  name: string,
  program?: string,
): Promise<StopReport> {
  const loaded = await workbench
    .use(({ platform }) => platform.program())
    .catch((error: unknown) => {
      if (!hasCode(error, "no-session", "emulator-lost")) throw error;
      return undefined;
    });
  const of = program?.match(/[\\/]/) ? await realpath(program).catch(() => program) : program;
  const found = await namedStates().find(name, { loaded, of });
  const launches = found.program !== loaded && (await stat(found.program).then(Boolean, () => false));
  if (launches) {
    const { facts } = unseal(STATE_FILE, await readUserFile(found.path, MAX_STATE_BYTES));
    await workbench.launch({
      program: found.program,
      backend: facts.choice("backend", ["embedded", "dosbox-x"] as const),
    });
  }
  const report = await workbench.use(({ states }) => states.loadFile(found.path, name));
  return { ...report, note: joinNotes(launches && `${found.program} was launched for it.`, report.note) };
}
