/** Twelve bytes each. Stepping back reaches a million instructions a call, and few of those are counted. */
const REMEMBERED = 2 ** 21;

/** Counts by key, which can be taken back to an earlier moment. */
export class Tally {
  readonly counts = new Map<number, number>();
  /** A ring of the latest events. */
  readonly #moments = new Float64Array(REMEMBERED);
  readonly #keys = new Uint32Array(REMEMBERED);
  #oldest = 0;
  #next = 0;

  add(key: number, moment: number): void {
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    const at = this.#next++ % REMEMBERED;
    if (this.#next - this.#oldest > REMEMBERED) this.#oldest++;
    this.#moments[at] = moment;
    this.#keys[at] = key;
  }

  /** What has been counted so far is never taken back. */
  keep(): void {
    this.#oldest = this.#next;
  }

  /** Takes back what was counted at `moment` or later. */
  forgetFrom(moment: number): void {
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
