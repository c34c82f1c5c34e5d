/** Twelve bytes each. Stepping back reaches a million instructions a call, and few of those are counted. */
const REMEMBERED = 2 ** 21;
const MAX_MARKS = 256;

/** Counts by key, which can be taken back to an earlier moment. */
export class Tally {
  counts = new Map<number, number>();
  /** A ring of the latest events. */
  readonly #moments = new Float64Array(REMEMBERED);
  readonly #keys = new Uint32Array(REMEMBERED);
  #oldest = 0;
  #next = 0;
  /** The ring has every event after this moment. */
  #forgotten = -Infinity;
  #marks: { moment: number; counts: ReadonlyMap<number, number> }[] = [];

  add(key: number, moment: number): void {
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    const at = this.#next++ % REMEMBERED;
    if (this.#next - this.#oldest > REMEMBERED) {
      this.#oldest++;
      this.#forgotten = this.#moments[at] ?? moment;
    }
    this.#moments[at] = moment;
    this.#keys[at] = key;
  }

  /** A moment that may be come back to from any distance. */
  mark(moment: number): void {
    this.#marks = [...this.#marks.slice(1 - MAX_MARKS), { moment, counts: new Map(this.counts) }];
  }

  /** Takes back what was counted at `moment` or later. */
  forgetFrom(moment: number): void {
    this.#marks = this.#marks.filter((mark) => mark.moment <= moment);
    if (this.#forgotten > moment) {
      const mark = this.#marks.at(-1);
      this.counts = new Map(mark?.counts);
      this.#oldest = this.#next;
      this.#forgotten = mark ? mark.moment : -Infinity;
    }
    for (; this.#next > this.#oldest; this.#next--) {
      const at = (this.#next - 1) % REMEMBERED;
      if ((this.#moments[at] ?? 0) < moment) break;
      const key = this.#keys[at] ?? 0;
      const count = (this.counts.get(key) ?? 0) - 1;
      if (count > 0) this.counts.set(key, count);
      else this.counts.delete(key);
    }
  }
}
