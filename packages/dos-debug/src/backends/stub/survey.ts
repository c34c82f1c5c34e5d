import type { MachineView } from "../../cpu.js";
import { type CodePlace, disassemble, type Instruction, MAX_INSTRUCTION_LENGTH } from "../../disassembly.js";
import { PagedMemory } from "../../paged-memory.js";
import { isStandardInterrupt } from "./interrupts.js";
import { afterInstruction, ENTRY, type StackState, touchesReturnAddress, UNKNOWN } from "./stack-state.js";

const MAX_INSTRUCTIONS = 20_000;
const ROM = { start: 0xc_0000, end: 0x10_0000 };
/** How often a computed jump or call may lead to known code before it is no longer watched. */
const PATIENCE = 16;
const LOADS_EXIT_FUNCTION = /^mov (?:ah, 4Ch|ax, 4C\w\wh)$/;
const EXIT_INTERRUPTS = [0x20, 0x27];

/** An instruction at which a free run must stop, because of where it may lead. */
export interface Hazard {
  /** It may `unwind` the stack, as a longjmp does, or `branch` to code that has not been surveyed. */
  kind: "unwind" | "branch";
  bytes: Buffer;
  hits: number;
}

interface Routine {
  /** It is sure to come back right behind its call, unless it meets a hazard. */
  plain: boolean;
  /** There may be data behind a call to it, or it never comes back. */
  endsPath: boolean;
  /** Bytes that it takes off the stack, its return address included. NaN if that is unknown. */
  pops: number;
}

/**
 * Reads the code that a call can reach before it runs. A plain stub cannot report each instruction fast
 * enough, so this finds the few at which a run must stop for the end of the call not to be missed.
 */
export class Survey {
  readonly hazards = new Map<number, Hazard>();
  readonly #routines = new Map<number, Routine | "open">();
  readonly #read = new Set<number>();
  #memory: PagedMemory;

  constructor(private readonly machine: Pick<MachineView, "readMemory">) {
    this.#memory = new PagedMemory(machine);
  }

  /** Whether the routine that begins here is sure to come back right behind its call. */
  async isPlain(entry: CodePlace, callSize: number): Promise<boolean> {
    this.#memory = new PagedMemory(this.machine);
    return (await this.#routine(entry, callSize)).plain;
  }

  /** A hazard has led here. */
  async extend(site: number, place: CodePlace, state: "entry" | "middle"): Promise<void> {
    const hazard = this.hazards.get(site);
    if (hazard?.kind !== "branch") return;
    if (this.#read.has(place.base + place.offset)) {
      if (++hazard.hits >= PATIENCE) this.hazards.delete(site);
      return;
    }
    hazard.hits = 0;
    this.#memory = new PagedMemory(this.machine);
    await (state === "entry" ? this.#routine(place, 4) : this.#walk(place, UNKNOWN, 4));
  }

  watch(address: number, { bytes }: Instruction, kind: Hazard["kind"] = "branch"): void {
    if (!this.hazards.has(address)) this.hazards.set(address, { kind, bytes, hits: 0 });
  }

  /** Code may have been replaced, as by an overlay. A breakpoint in the midst of an instruction can damage it. */
  async refresh(): Promise<void> {
    this.#routines.clear();
    this.#read.clear();
    const memory = new PagedMemory(this.machine);
    for (const [address, { bytes }] of this.hazards) {
      if (!bytes.equals(await memory.read(address, bytes.length))) this.hazards.delete(address);
    }
  }

  async #routine(entry: CodePlace, callSize: number): Promise<Routine> {
    const address = entry.base + entry.offset;
    const known = this.#routines.get(address);
    if (known === "open" || (address >= ROM.start && address < ROM.end))
      return { plain: true, endsPath: false, pops: Number.NaN };
    if (known) return known;
    this.#routines.set(address, "open");
    const routine = await this.#walk(entry, ENTRY, callSize);
    this.#routines.set(address, routine);
    return routine;
  }

  async #walk(start: CodePlace, first: StackState, callSize: number): Promise<Routine> {
    const paths = new Map([[start.base + start.offset, { place: start, stack: first, previous: "" }]]);
    const exits: [number, Instruction][] = [];
    let [plain, meddles, movesStack, pops] = [true, false, false, Number.NaN];

    for (const [address, { place, stack, previous }] of paths) {
      if (this.#read.size > MAX_INSTRUCTIONS) break;
      this.#read.add(address);
      const [instruction] = disassemble(await this.#memory.read(address, MAX_INSTRUCTION_LENGTH), place, 1);
      if (!instruction || instruction.text.startsWith("db ")) continue;
      const { kind, target, text, interrupt } = instruction;
      const goOn = (to: CodePlace, state: StackState): void => {
        if (!paths.has(to.base + to.offset))
          paths.set(to.base + to.offset, { place: to, stack: state, previous: text });
      };
      const behind = { ...place, offset: instruction.next - place.base };
      const base = target?.segment === place.segment ? place.base : (target?.segment ?? 0) * 16;
      const destination = target && { ...place, ...target, base };

      if (kind === "return" || (kind === "jump" && !target)) {
        exits.push([address, instruction]);
        if (kind === "jump") continue;
        pops = instruction.stackChange;
        plain &&= stack.depth === 0;
        meddles ||= stack.depth > 0;
      } else if (kind === "call" || kind === "interrupt") {
        if (EXIT_INTERRUPTS.includes(interrupt ?? -1) || LOADS_EXIT_FUNCTION.test(previous)) continue;
        // One of Borland's stubs, which stands for a routine that is not loaded.
        if (instruction.dataLength > 0 && place === start) return { plain: false, endsPath: false, pops };
        const pushed = kind === "call" ? -instruction.stackChange : 6;
        const entry = kind === "call" ? destination : await this.#ownHandler(instruction, place);
        if (kind === "call" && !entry) this.watch(address, instruction);
        const callee = entry && (await this.#routine(entry, pushed));
        plain &&= !callee?.endsPath;
        if (!callee?.endsPath)
          goOn(behind, { ...stack, depth: stack.depth + pushed - (callee?.pops ?? pushed) });
      } else {
        const { state, effect } = afterInstruction(stack, instruction, place.bits);
        if (effect === "reloads" || (state.depth < -callSize && state.depth < stack.depth))
          this.watch(address, instruction, "unwind");
        movesStack ||= effect !== undefined;
        meddles ||= state.depth < 0 || touchesReturnAddress(stack, instruction);
        if (destination) goOn(destination, state);
        if (kind !== "jump") goOn(behind, state);
      }
    }

    // A routine that takes its return address in order to move the stack, as __chkstk does, comes back to it.
    const comesBack = meddles && movesStack;
    for (const [address, exit] of comesBack ? [] : exits) {
      if (meddles || exit.kind === "jump") this.watch(address, exit);
    }
    return {
      plain: plain && !meddles,
      endsPath: (meddles && !comesBack) || (exits.length === 0 && plain),
      pops: meddles ? Number.NaN : pops,
    };
  }

  async #ownHandler(
    { interrupt, dataLength }: Instruction,
    place: CodePlace,
  ): Promise<CodePlace | undefined> {
    if (interrupt === undefined || isStandardInterrupt(interrupt) || dataLength > 0 || place.bits === 32)
      return undefined;
    const vector = await this.#memory.read(interrupt * 4, 4);
    const [offset, segment] = [vector.readUInt16LE(0), vector.readUInt16LE(2)];
    return segment === 0 ? undefined : { ...place, segment, offset, base: segment * 16 };
  }
}
