import type { CodeView } from "@retro/x86";
import type { MachineView } from "../../cpu.js";
import { readIfThere } from "../../paged-memory.js";

const BLOCK_SIZE = 256;

/** Lets synchronous code read a remote machine: it is abandoned at each block that it lacks, and run again. */
export class LazyCode implements CodeView {
  readonly #blocks = new Map<number, Buffer | undefined>();

  constructor(private readonly machine: Pick<MachineView, "readMemory">) {}

  peek(address: number): number | undefined {
    if (address < 0 || address >= 2 ** 32) return undefined;
    const start = address - (address % BLOCK_SIZE);
    if (!this.#blocks.has(start))
      throw readIfThere(this.machine, start, BLOCK_SIZE).then((block) => this.#blocks.set(start, block));
    return this.#blocks.get(start)?.[address - start];
  }

  /** `peek` works only inside `work`, and shows memory as it is now. */
  async during<T>(work: () => T): Promise<T> {
    this.#blocks.clear();
    for (;;) {
      try {
        return work();
      } catch (missing) {
        if (!(missing instanceof Promise)) throw missing;
        await missing;
      }
    }
  }
}
