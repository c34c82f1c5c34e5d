import { type CpuState, pcOf, stackPointerOf } from "../../cpu.js";
import type { Instruction } from "../../disassembly.js";

export interface Position {
  cpu: CpuState;
  instruction: Instruction;
}

export interface Goal {
  addresses: readonly number[];
  /** Tells this activation of a routine from a deeper one. */
  accepts?(cpu: CpuState): boolean;
}

/** The next instruction, in the same activation of the routine. */
export function behind({ cpu: start, instruction }: Position): Goal {
  return {
    addresses: [instruction.next],
    // INT 25h and 26h come back with the flags still on the stack.
    accepts: (cpu) =>
      cpu.registers.ss !== start.registers.ss ||
      stackPointerOf(cpu) + (instruction.kind === "interrupt" ? 2 : 0) >= stackPointerOf(start),
  };
}

/**
 * The instructions of one routine that have been stepped over. Once they form a loop, the CPU can run
 * freely with a breakpoint on each way out of them. Stepping on would be slow, and would never let in
 * the interrupt that the loop may be waiting for.
 */
export class Trail {
  /** Each address with its stack pointer. */
  readonly #visited = new Map<number, number>();
  readonly #successors = new Map<number, number>();
  #makesCalls = false;

  add({ cpu, instruction }: Position, after: CpuState): void {
    const { kind, next, target } = instruction;
    const isCall = kind === "call" || kind === "interrupt";
    // Where these lead is not known beforehand, so they stay ways out and are stepped every time.
    if (kind === "return" || (kind === "jump" && !target) || (isCall && pcOf(after) !== next)) return;
    this.#makesCalls ||= kind === "call";
    this.#visited.set(pcOf(cpu), stackPointerOf(cpu));
    const sp = stackPointerOf(after);
    this.#successors.set(pcOf(after), sp);
    if (!target || isCall || kind === "jump") return;
    this.#successors.set(next, sp).set(cpu.bases.cs + target.offset, sp);
  }

  /** If the CPU has been here before, where it can leave the trail. */
  waysOut(cpu: CpuState): Goal | undefined {
    const earlierSp = this.#visited.get(pcOf(cpu));
    // Where a call might recurse, only a steady stack shows which activation has arrived.
    if (earlierSp === undefined || (this.#makesCalls && earlierSp !== stackPointerOf(cpu))) return undefined;
    return {
      addresses: [...this.#successors.keys()].filter((address) => !this.#visited.has(address)),
      accepts: (there) =>
        !this.#makesCalls || stackPointerOf(there) >= (this.#successors.get(pcOf(there)) ?? 0),
    };
  }
}
