import { realpath, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { expandHome, hasCode, type NamedState, NamedStates, namesIn } from "@retro/core";
import type { Settings } from "../../guest/settings.js";
import { realPathOf } from "../media/origin.js";
import type { LocalSession } from "../session.js";
import { sha1Of } from "../setup/rom-pool.js";
import { readOwnFormat } from "./state-file.js";
import { machineOf, takeOutPaths } from "./state-xml.js";

export interface StateChoice {
  /** Default, without a path: `quicksave`. */
  name?: string | undefined;
  /** A state file, by its absolute path. */
  path?: string | undefined;
  /** Whose state of that name, by path or file name. Default: the loaded program's. */
  program?: string | undefined;
}

/** A state of version 1, which lies in one folder with those of all programs. */
interface FirstVersion {
  state: NamedState;
  /** Of its cartridge. */
  sha1: string | undefined;
}

const DEFAULT_STATE = "quicksave";
const folded = (text: string): string => text.normalize("NFC").trim().toLowerCase();

/** Finds the named states of all programs, in both versions. They outlive the emulator and the server. */
export class StateStore {
  readonly named: NamedStates;
  readonly #firstFolder: string;

  constructor(private readonly settings: Settings) {
    this.named = new NamedStates(join(settings.stateFolder, "states", "v2"));
    this.#firstFolder = join(settings.stateFolder, "states", "v1");
  }

  async list(): Promise<NamedState[]> {
    return [...(await this.named.list()), ...(await this.#firstVersions()).map(({ state }) => state)];
  }

  /** `session` is the running machine, if any. */
  async find({ name = DEFAULT_STATE, program }: StateChoice, session?: LocalSession): Promise<NamedState> {
    const isPath = program !== undefined && program !== basename(program);
    const of = isPath
      ? await realpath(resolve(this.settings.userRoot, expandHome(program))).catch(() => program)
      : program;
    const loaded = await session?.program();
    const bare = loaded === undefined && of === undefined ? await session?.bareProgram() : undefined;
    const own = bare && (await this.named.list(bare)).find((state) => folded(state.name) === folded(name));
    if (own) return own;
    const first = await this.#firstVersions(name);
    const sha1 = loaded && first.length > 0 ? await sha1Of(loaded) : undefined;
    // Its cartridge may have moved, and nothing says what a machine without one had loaded.
    const isLoaded = (old: FirstVersion): boolean => old.sha1 === undefined || old.sha1 === sha1;
    const others = first.map((old) =>
      loaded && of === undefined && isLoaded(old) ? { ...old.state, program: loaded } : old.state,
    );
    return this.named.find(name, { loaded, of, others }).catch(async (error: unknown) => {
      if (!hasCode(error, "not-found") || first.length > 0) throw error;
      // This fails too, but names the states of version 1 with the rest.
      const all = (await this.#firstVersions()).map(({ state }) => state);
      return this.named.find(name, { loaded, of, others: all });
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
}

export async function describeOwnFormat(xml: string): Promise<{ program: string; sha1: string | undefined }> {
  const { needs } = takeOutPaths(xml);
  const main = needs.find(({ kind }) => kind === "cartridge") ?? needs.find(({ kind }) => kind === "disk");
  return { program: main?.path ? await realPathOf(main.path) : machineOf(xml), sha1: main?.sha1 };
}
