import type { Access } from "./access-traps.js";
import type { Cpu } from "./cpu.js";
import { logHit, type Point, stops } from "./points.js";

export interface WatchStop {
  reason: "watchpoint";
  point: Point;
  access: Access;
  /** The first watched byte of the access. */
  address: number;
  cs: number;
  eip: number;
}

interface Hit extends WatchStop {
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

  add(point: Point, access: Access, start: number): void {
    const { cpu } = this;
    const hits = this.#hits.get(point) ?? [];
    const last = hits.at(-1);
    // Of a REP's many accesses the first stands for all, unless the condition tells them apart.
    if (last && last.fetchAt === undefined && !point.picksAccess) return;
    const address = Math.max(start, point.address);
    const fetchAt = access === "read" && start === cpu.fetchPointer() ? start : undefined;
    const [cs, eip] = [cpu.register("cs"), cpu.register("eip")];
    hits.push({ reason: "watchpoint", point, access, address, cs, eip, fetchAt });
    this.#hits.set(point, hits);
  }

  clear(): void {
    this.#hits.clear();
  }

  /** The instruction has ended. Logs one row for each point, and returns the first hit that stops. */
  settle(): WatchStop | undefined {
    // A fetch moves the pointer on, and a read of the data behind the instruction does not.
    const end = this.cpu.fetchPointer();
    let stop: WatchStop | undefined;
    for (const [point, hits] of this.#hits) {
      const hit = hits.find(({ address, fetchAt = end }) => {
        point.touched.address = address;
        return fetchAt === end && (!point.picksAccess || point.holds());
      });
      if (!hit) continue;
      logHit(point);
      if (stops(point)) stop ??= hit;
    }
    this.clear();
    return stop;
  }
}
