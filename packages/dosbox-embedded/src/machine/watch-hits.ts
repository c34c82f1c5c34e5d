import type { Access } from "./access-traps.js";
import type { Cpu } from "./cpu.js";
import { logHit, type Point, stops } from "./points.js";

interface Touch {
  access: Access;
  /** The first watched byte of the access. */
  address: number;
  /** That byte, as it was read or written. */
  value: number;
  cs: number;
  eip: number;
}

export interface WatchStop extends Touch {
  reason: "watchpoint";
  /** All that stop the CPU. The access is that of the first. */
  points: Point[];
}

interface Hit extends Touch {
  /** For a read of the byte that the core would fetch next: that address. It may be a fetch. */
  fetchAt: number | undefined;
}

/** The watched accesses of one instruction or service. They count once it has ended. */
export class WatchHits {
  readonly #hits = new Map<Point, Hit[]>();

  constructor(private readonly cpu: Cpu) {}

  get any(): boolean {
    return this.#hits.size > 0;
  }

  add(point: Point, access: Access, start: number, whole: number): void {
    const { cpu } = this;
    const hits = this.#hits.get(point) ?? [];
    const last = hits.at(-1);
    // Of a REP's many accesses the first stands for all, unless the condition tells them apart.
    if (last && last.fetchAt === undefined && !point.picksAccess) return;
    const address = Math.max(start, point.address);
    const fetchAt = access === "read" && start === cpu.fetchPointer() ? start : undefined;
    const [cs, eip] = [cpu.register("cs"), cpu.register("eip")];
    const value = (whole >>> ((address - start) * 8)) & 0xff;
    hits.push({ access, address, value, cs, eip, fetchAt });
    this.#hits.set(point, hits);
  }

  clear(): void {
    this.#hits.clear();
  }

  /** The instruction has ended. Logs one row for each point, and returns the stop if any makes one. */
  settle(): WatchStop | undefined {
    // A fetch moves the pointer on, and a read of the data behind the instruction does not.
    const end = this.cpu.fetchPointer();
    let stop: WatchStop | undefined;
    for (const [point, hits] of this.#hits) {
      const hit = hits.find(({ address, value, fetchAt = end }) => {
        point.touched.address = address;
        point.touched.value = value;
        return fetchAt === end && (!point.picksAccess || point.holds());
      });
      if (!hit) continue;
      logHit(point);
      if (!stops(point)) continue;
      stop ??= { ...hit, reason: "watchpoint", points: [] };
      stop.points.push(point);
    }
    this.clear();
    return stop;
  }
}
