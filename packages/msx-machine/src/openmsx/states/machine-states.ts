import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type FileContent, joinNotes, writeFailed } from "@retro/core";
import type { LoadedState, States } from "@retro/debugger";
import type { Observer } from "../observer.js";
import type { LocalSession } from "../session.js";
import { applyState, captureState, gatherState } from "./state-content.js";
import { readOwnFormat, readStateFile, writeStateFile } from "./state-file.js";
import { describeOwnFormat } from "./states.js";

/** A whole MSX, with its ROMs and disks, as one file. */
export class MachineStates implements States {
  readonly whileRunning = true;

  constructor(
    private readonly session: () => LocalSession,
    private readonly observer: Observer,
  ) {}

  save(store: (state: FileContent, bytes: number) => Promise<void>): Promise<{ note: string | undefined }> {
    return this.#inScratch(async (session, folder) => {
      const program = await session.platform.program();
      const packed = join(folder, "state");
      const note = await session.machine.frozen(async () => {
        const { note, ...state } = await captureState(session, folder);
        await writeStateFile(packed, { ...state, program }).catch((cause: unknown) => {
          throw writeFailed(packed, cause);
        });
        return note;
      });
      await store({ copyOf: packed }, (await stat(packed)).size);
      return { note };
    });
  }

  load(path: string): Promise<LoadedState> {
    return this.#inScratch(async (session, folder) => {
      const state = await readStateFile(path, folder);
      const ownXml = state ? "" : await readOwnFormat(path);
      const whole = state ?? { ...(await gatherState(session, ownXml, folder)), program: undefined };
      const program = whole.program ?? (await describeOwnFormat(ownXml)).program;
      const changes = await session.machine.frozen(async () => ({
        ...(await applyState(session, { ...whole, program }, path, folder)),
        ...(await session.occupants.stateLoaded(program)),
      }));
      session.loadedProgram = program;
      await this.observer.lookAfter("report");
      return { program, ...changes, note: joinNotes("note" in whole && whole.note, changes.note) };
    });
  }

  async #inScratch<T>(work: (session: LocalSession, folder: string) => Promise<T>): Promise<T> {
    const session = this.session();
    const base = session.settings.env.TMPDIR || tmpdir();
    const folder = await mkdtemp(join(base, "retro-msx-state-")).catch((cause: unknown) => {
      throw writeFailed(base, cause);
    });
    return work(session, folder).finally(() => rm(folder, { recursive: true, force: true }));
  }
}
