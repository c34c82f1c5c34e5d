import { mkdtemp, realpath, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import {
  expandHome,
  type HostFile,
  hasCode,
  joinNotes,
  type NamedState,
  NamedStates,
  namesIn,
  writeFailed,
} from "@retro/core";
import type { Settings } from "../../guest/settings.js";
import type { Changes } from "../media/changes.js";
import { realPathOf } from "../media/origin.js";
import type { LocalSession } from "../session.js";
import { sha1Of } from "../setup/rom-pool.js";
import { applyState, captureState, gatherState } from "./state-content.js";
import { readOwnFormat, readStateFile, writeStateFile } from "./state-file.js";
import { machineOf, takeOutPaths } from "./state-xml.js";

export interface StateChoice {
  /** Default, without a path: `quicksave`. */
  name?: string | undefined;
  /** A state file, by its absolute path. */
  path?: string | undefined;
  /** Whose state of that name, by path or file name. Default: the loaded program's. */
  program?: string | undefined;
}

export type SavedState = Partial<NamedState> & Pick<NamedState, "program" | "path"> & Changes;

/** A state of version 1, which lies in one folder with those of all programs. */
interface FirstVersion {
  state: NamedState;
  /** Of its cartridge. */
  sha1: string | undefined;
}

const DEFAULT_NAME = "quicksave";
const folded = (text: string): string => text.normalize("NFC").trim().toLowerCase();

/** Saved states, which outlive the emulator and the server. */
export class StateStore {
  readonly #named: NamedStates;
  readonly #firstFolder: string;

  constructor(private readonly settings: Settings) {
    this.#named = new NamedStates(join(settings.stateFolder, "states", "v2"));
    this.#firstFolder = join(settings.stateFolder, "states", "v1");
  }

  async list(): Promise<NamedState[]> {
    return [...(await this.#named.list()), ...(await this.#firstVersions()).map(({ state }) => state)];
  }

  /** Saves under the name, to the file, or both. */
  save(session: LocalSession, name: string | undefined, file?: HostFile): Promise<SavedState> {
    return this.#inScratch(async (folder) => {
      const program = (await session.program()) ?? (await session.bareProgram());
      const packed = join(folder, "state");
      const note = await session.machine.frozen(async () => {
        const { note, ...state } = await captureState(session, folder);
        await writeStateFile(packed, { ...state, program }).catch((cause: unknown) => {
          throw writeFailed(packed, cause);
        });
        return note;
      });
      const content = { copyOf: packed };
      if (!file) return { ...(await this.#named.save(program, name ?? DEFAULT_NAME, content)), note };
      const named = name === undefined ? undefined : await this.#named.save(program, name, content);
      await file.write(content);
      return { ...named, program, path: file.path, bytes: (await stat(packed)).size, note };
    });
  }

  /** `current` is the running machine, if any. `machine` gives the one to load into, once the state is found. */
  load(
    choice: StateChoice,
    current: LocalSession | undefined,
    machine: () => Promise<LocalSession>,
  ): Promise<SavedState> {
    return this.#inScratch(async (folder) => {
      const named = choice.path === undefined ? await this.#find(choice, current) : undefined;
      const path = choice.path ?? named?.path ?? "";
      const state = await readStateFile(path, folder);
      const ownXml = state ? "" : await readOwnFormat(path);
      const session = await machine();
      session.refuseOnBench("replaced by a saved state");
      const whole = state ?? { ...(await gatherState(session, ownXml, folder)), program: undefined };
      const program = whole.program ?? (await describeOwnFormat(ownXml)).program;
      const changes = await session.machine.frozen(() =>
        applyState(session, { ...whole, program }, path, folder),
      );
      session.loadedProgram = program;
      const note = joinNotes("note" in whole && whole.note, changes.note);
      return { ...named, program, path, ...changes, note };
    });
  }

  async #find({ name = DEFAULT_NAME, program }: StateChoice, session?: LocalSession): Promise<NamedState> {
    const isPath = program !== undefined && program !== basename(program);
    const of = isPath
      ? await realpath(resolve(this.settings.userRoot, expandHome(program))).catch(() => program)
      : program;
    const loaded = await session?.program();
    const bare = loaded === undefined && of === undefined ? await session?.bareProgram() : undefined;
    const own = bare && (await this.#named.list(bare)).find((state) => folded(state.name) === folded(name));
    if (own) return own;
    const first = await this.#firstVersions(name);
    const sha1 = loaded && first.length > 0 ? await sha1Of(loaded) : undefined;
    // Its cartridge may have moved, and nothing says what a machine without one had loaded.
    const isLoaded = (old: FirstVersion): boolean => old.sha1 === undefined || old.sha1 === sha1;
    const others = first.map((old) =>
      loaded && of === undefined && isLoaded(old) ? { ...old.state, program: loaded } : old.state,
    );
    return this.#named.find(name, { loaded, of, others }).catch(async (error: unknown) => {
      if (!hasCode(error, "not-found") || first.length > 0) throw error;
      // This fails too, but names the states of version 1 with the rest.
      const all = (await this.#firstVersions()).map(({ state }) => state);
      return this.#named.find(name, { loaded, of, others: all });
    });
  }

  async #firstVersions(wanted?: string): Promise<FirstVersion[]> {
    const found: FirstVersion[] = [];
    for (const file of (await namesIn(this.#firstFolder)).sort()) {
      if (!/^(?:[\w-]|%[0-9a-f]{2})+\.oms$/.test(file)) continue;
      const [name, path] = [decodeURIComponent(basename(file, ".oms")), join(this.#firstFolder, file)];
      if (wanted !== undefined && name !== folded(wanted)) continue;
      const { mtime, size } = await stat(path);
      const { program, sha1 } = await describeOwnFormat(await readOwnFormat(path).catch(() => ""));
      found.push({ state: { name, program, path, saved_at: mtime.toISOString(), bytes: size }, sha1 });
    }
    return found;
  }

  async #inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const base = this.settings.env.TMPDIR || tmpdir();
    const folder = await mkdtemp(join(base, "retro-msx-state-")).catch((cause: unknown) => {
      throw writeFailed(base, cause);
    });
    return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
  }
}

async function describeOwnFormat(xml: string): Promise<{ program: string; sha1: string | undefined }> {
  const { needs } = takeOutPaths(xml);
  const main = needs.find(({ kind }) => kind === "cartridge") ?? needs.find(({ kind }) => kind === "disk");
  return { program: main?.path ? await realPathOf(main.path) : machineOf(xml), sha1: main?.sha1 };
}
