import { realpath } from "node:fs/promises";
import {
  hasCode,
  joinNotes,
  messageOf,
  type NamedState,
  type NamedStates,
  RetroError,
  readUserFile,
} from "@retro/core";
import { inspectExecutable } from "@retro/dos-files";
import type { Backend, LoadedProgram, LoadedState, States } from "./backends/backend.js";
import { layoutOf } from "./backends/loaded-program.js";
import type { Breakpoints } from "./breakpoints.js";
import { unsupported } from "./errors.js";
import type { Execution } from "./execution.js";
import type { StopReport } from "./report.js";
import { badState, MAX_STATE_BYTES, STATE_FILE, seal, unseal } from "./sealed.js";

const MAX_NAMES_SHOWN = 10;

/** Whole machines, by name. Names belong to the program and outlive this process. A state is also the content of a state file. */
export class SavedStates {
  /** A state may bring another build of the program. */
  readonly #launched: LoadedProgram | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly execution: Execution,
    private readonly breakpoints: Breakpoints,
    private readonly named: NamedStates,
    private readonly hostPath: string | undefined,
  ) {
    this.#launched = backend.program && { ...backend.program };
  }

  /** What this machine's states are of. */
  async owner(): Promise<string> {
    const { hostPath } = this;
    return hostPath ? realpath(hostPath).catch(() => hostPath) : `${this.#identity().program} (attached)`;
  }

  async list(): Promise<NamedState[]> {
    return this.named.list(await this.owner());
  }

  /** A running program runs on. If `store` fails, an earlier state of that name stays. */
  async save(
    name: string | undefined,
    store?: (state: Buffer) => Promise<void>,
  ): Promise<{ bytes: number; note?: string }> {
    const states = this.#states();
    const state = seal(STATE_FILE, this.#identity(), await this.execution.whileStill(() => states.save()));
    if (state.length > MAX_STATE_BYTES)
      throw new RetroError("too-large", "caller", "The state would take more than 512 MB.");
    await store?.(state);
    try {
      if (name !== undefined) await this.named.save(await this.owner(), name, state);
    } catch (error) {
      if (!store) throw error;
      return {
        bytes: state.length,
        note: `The file was written, but the name was not kept. ${messageOf(error)}`,
      };
    }
    return { bytes: state.length };
  }

  /** `state` is a state file's content, to be loaded in place of the one that has this name. */
  async load(name: string, state?: Buffer): Promise<StopReport> {
    const states = this.#states();
    state ??= await readUserFile(
      (await this.named.find(name, { loaded: await this.owner() })).path,
      MAX_STATE_BYTES,
    );
    try {
      const { facts, body } = unseal(STATE_FILE, state);
      if (facts.text("backend") !== this.backend.name)
        throw badState(`It is from the ${facts.text("backend")} back end, and this is ${this.backend.name}.`);
      let note: string | undefined;
      const report = await this.execution.replaceMachine(async () => {
        const loaded = await states.load(body);
        note = await this.#takeOver(loaded);
        this.breakpoints.keepHits();
        return loaded.halt;
      });
      return { ...report, note: joinNotes(report.note, note) };
    } catch (cause) {
      if (!(cause instanceof RetroError) || hasCode(cause, "disconnected", "running")) throw cause;
      throw new RetroError(cause.code, cause.fault, `State "${name}" was not loaded. ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  /** Follows the program that the state has brought, and says what else it has. */
  async #takeOver({ differing }: LoadedState): Promise<string | undefined> {
    const { program, drive } = this.backend;
    if (!program) return undefined;
    const isOtherBuild = differing.includes(program.name);
    Object.assign(program, this.#launched);
    // A program may have written over its own file.
    if (isOtherBuild)
      await drive
        ?.read(program.name)
        .then((file) => {
          Object.assign(program, layoutOf(inspectExecutable(program.name, file), program.imageSegment));
        })
        .catch(() => {});
    const others = differing.filter((path) => path !== program.name);
    const more = others.length > MAX_NAMES_SHOWN ? ` and ${others.length - MAX_NAMES_SHOWN} more` : "";
    return joinNotes(
      isOtherBuild &&
        `The state has brought back its own ${program.name}, another build than the one launched. Symbols and breakpoints may not fit it.`,
      others.length > 0 &&
        `Drive C has the state's own ${others.slice(0, MAX_NAMES_SHOWN).join(", ")}${more}, not the folder's.`,
    );
  }

  #identity(): { backend: string; program: string } {
    return { backend: this.backend.name, program: this.backend.program?.name ?? "no program" };
  }

  #states(): States {
    if (this.backend.states) return this.backend.states;
    throw unsupported(
      "This attached emulator's states are out of reach. Use launch, or save memory with memory_read and path.",
    );
  }
}
