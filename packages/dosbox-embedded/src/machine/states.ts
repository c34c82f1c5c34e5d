import { RetroError } from "@retro/core";
import { WASM_SHA256 } from "../emulator/build.js";
import { sha256 } from "../emulator/sha256.js";
import { decodeState, encodeState, type Origin, type StateContent } from "../history/state-file.js";
import type { Effect } from "./effects.js";
import type { Machine } from "./machine.js";

/** A state reaches this many instructions into its own past, so that they can be stepped back through. */
const HISTORY = 20_000;

/** A state is a passage of the timeline, so that it can be saved at any stop, however deep DOSBox's stack is there. */
export class States {
  readonly #origin: Origin;
  #staged: StateContent<Effect> | undefined;

  /** Must see the drive as it is before the program runs. */
  constructor(private readonly machine: Machine) {
    const { dosName } = machine.program;
    this.#origin = {
      program: dosName,
      programSha256: sha256(machine.drive.read(dosName)),
      build: WASM_SHA256,
    };
  }

  save(): Buffer {
    const { control, crash, program, timeline } = this.machine;
    control.requireStopped();
    if (crash)
      throw new RetroError(
        "exited",
        "caller",
        "A machine that has crashed cannot be saved. Step back first.",
      );
    const { moment } = timeline;
    const passage = timeline.passageFrom(moment - HISTORY);
    return encodeState(this.#origin, {
      ...passage,
      moment,
      psp: program.psp,
      fingerprint: this.machine.fingerprint(),
    });
  }

  /** Checks a state and holds it ready, or refuses it. */
  stage(state: Buffer): void {
    this.machine.control.requireStopped();
    this.#staged = decodeState(this.#origin, state);
  }

  /** Returns the way to the staged state, which ends in a pause or in the program's exit. */
  takeStaged(): () => never {
    const content = this.#staged;
    if (!content) throw new RetroError("bad-state", "caller", "No state is staged.");
    this.#staged = undefined;
    return () => this.#load(content);
  }

  #load(content: StateContent<Effect>): never {
    const { machine } = this;
    const { control, program, timeline } = machine;
    program.psp = content.psp;
    return timeline.replayPassage(content, {
      target: content.moment,
      arrived() {
        timeline.settle();
        if (machine.fingerprint() !== content.fingerprint) control.stopSoon({ reason: "diverged" });
        else
          control.stopSoon(program.exit ? { reason: "exit", code: program.exit.code } : { reason: "pause" });
      },
    });
  }
}
