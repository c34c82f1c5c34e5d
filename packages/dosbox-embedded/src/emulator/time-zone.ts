import type { Dosbox } from "./dosbox.js";

/** From each time on, in ascending order: the seconds that local time is ahead of UTC. */
export type Offsets = readonly (readonly [from: number, offset: number])[];

/** No zone changes its clocks there and back in less. */
const STRIDE = 28 * 86_400;
/** The end of DOS's calendar. */
const LAST_TIME = Date.UTC(2108, 0) / 1000;
const DAY_MS = 86_400_000;
/** The words of C's `struct tm`, in their order. */
const TM = [
  "second",
  "minute",
  "hour",
  "day",
  "month",
  "year",
  "weekday",
  "yearDay",
  "dst",
  "offset",
] as const;
const TM_FIRST_YEAR = 1900;

export const hostOffset = (time: number): number => -new Date(time * 1000).getTimezoneOffset() * 60;

/** The guest's time zone. It is the host's at first, and travels with a state, so that the clock and files' times replay the same. */
export class TimeZone {
  #offsets = hostOffsets();

  constructor(private readonly dosbox: Dosbox) {
    dosbox.interceptImport(
      "__localtime_js",
      () => (low, high, tm) => this.#fill(tm, high * 2 ** 32 + (low >>> 0)),
    );
    dosbox.interceptImport("__mktime_js", () => (tm) => {
      const [second, minute, hour, day, month, year = 0] = TM.map((_, word) =>
        dosbox.heap.i32(tm + word * 4),
      );
      const local = Date.UTC(year + TM_FIRST_YEAR, month, day, hour, minute, second) / 1000;
      const time = local - this.offsetAt(local - this.offsetAt(local));
      this.#fill(tm, time);
      dosbox.function("_emscripten_tempret_set")(Math.floor(time / 2 ** 32));
      return time >>> 0;
    });
  }

  /** Both in seconds. */
  offsetAt(time: number): number {
    return this.#offsets.findLast(([from]) => from <= time)?.[1] ?? 0;
  }

  save(): Offsets {
    return this.#offsets;
  }

  restore(offsets: Offsets): void {
    this.#offsets = offsets;
  }

  #fill(tm: number, time: number): void {
    const offset = this.offsetAt(time);
    const date = new Date((time + offset) * 1000);
    const fields: Record<(typeof TM)[number], number> = {
      second: date.getUTCSeconds(),
      minute: date.getUTCMinutes(),
      hour: date.getUTCHours(),
      day: date.getUTCDate(),
      month: date.getUTCMonth(),
      year: date.getUTCFullYear() - TM_FIRST_YEAR,
      weekday: date.getUTCDay(),
      yearDay: Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY_MS),
      dst: 0,
      offset,
    };
    for (const [word, name] of TM.entries()) this.dosbox.heap.set32(tm + word * 4, fields[name]);
  }
}

function hostOffsets(): Offsets {
  let offset = hostOffset(0);
  const offsets: [number, number][] = [[-Infinity, offset]];
  for (let time = STRIDE; time < LAST_TIME; time += STRIDE) {
    if (hostOffset(time) === offset) continue;
    let [before, from] = [time - STRIDE, time];
    while (from - before > 1) {
      const middle = Math.floor((before + from) / 2);
      if (hostOffset(middle) === offset) before = middle;
      else from = middle;
    }
    offset = hostOffset(time);
    offsets.push([from, offset]);
  }
  return offsets;
}
