import { classify } from "@retro/x86";
import { Tally } from "../history/tally.js";
import type { Present } from "../history/timeline.js";
import type { Cpu } from "./cpu.js";
import { type Memory, PAGE_SIZE } from "./memory.js";

interface CallTarget {
  address: number;
  segment: number;
  count: number;
}

/** Which instructions ran, and where calls led. It is told of every instruction while it records. */
export class Coverage {
  recording = false;
  /** The last instruction was a CALL. */
  calling = false;
  /** A byte for each address of a page. */
  readonly #pages = new Map<number, Uint8Array>();
  /** By the address that was called. Stepping back takes calls away, while what has run stays known. */
  #calls: Tally | undefined;
  readonly #segments = new Map<number, number>();

  constructor(
    private readonly cpu: Cpu,
    private readonly memory: Memory,
    private readonly present: Present,
  ) {
    present.onNewPast(() => this.#calls?.keep());
    present.onSettled((moment) => {
      if (this.recording) this.#calls?.forgetFrom(moment);
    });
  }

  start(): void {
    this.#pages.clear();
    this.#segments.clear();
    this.#calls = new Tally();
    this.recording = true;
    this.calling = false;
  }

  stop(): void {
    this.recording = this.calling = false;
  }

  aboutToRun(pc: number): void {
    let page = this.#pages.get(pc >>> 12);
    if (!page) {
      page = new Uint8Array(PAGE_SIZE);
      this.#pages.set(pc >>> 12, page);
    }
    page[pc % PAGE_SIZE] = 1;
    this.calling = classify(this.memory, pc).kind === "call";
  }

  /** The last instruction has ended, and nothing has moved the CPU since. */
  instructionEnded(): void {
    if (!this.calling) return;
    this.calling = false;
    const address = this.cpu.pc();
    this.#calls?.add(address, this.present.momentBefore);
    if (!this.#segments.has(address)) this.#segments.set(address, this.cpu.register("cs"));
  }

  /** By ascending linear address. */
  read(): { executed: Uint32Array; calls: CallTarget[] } {
    const executed: number[] = [];
    for (const [number, page] of this.#pages) {
      for (let at = page.indexOf(1); at >= 0; at = page.indexOf(1, at + 1))
        executed.push(number * PAGE_SIZE + at);
    }
    return {
      executed: Uint32Array.from(executed).sort(),
      calls: [...(this.#calls?.counts ?? [])]
        .map(([address, count]) => ({ address, segment: this.#segments.get(address) ?? 0, count }))
        .sort((a, b) => a.address - b.address),
    };
  }
}
