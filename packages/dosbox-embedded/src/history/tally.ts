/** Sixteen bytes each. Stepping back reaches a million instructions a call, and few of those are counted. */
const REMEMBERED = 2 ** 21;

/** Sums by small keys, which can be taken back to an earlier moment. */
export class Tally {
  readonly #sums: number[] = [];
  /** A ring of the latest additions. */
  readonly #moments = new Float64Array(REMEMBERED);
  readonly #keys = new Uint32Array(REMEMBERED);
  readonly #amounts = new Uint32Array(REMEMBERED);
  #oldest = 0;
  #next = 0;

  sumOf(key: number): number {
    return this.#sums[key] ?? 0;
  }

  add(key: number, moment: number, amount = 1): void {
    while (this.#sums.length <= key) this.#sums.push(0);
    this.#sums[key] = this.sumOf(key) + amount;
    const at = this.#next++ & (REMEMBERED - 1);
    if (this.#next - this.#oldest > REMEMBERED) this.#oldest++;
    this.#moments[at] = moment;
    this.#keys[at] = key;
    this.#amounts[at] = amount;
  }

  /** What has been added so far is never taken back. */
  keep(): void {
    this.#oldest = this.#next;
  }

  /** Takes back what was added at `moment` or later. Returns the key of the earliest such, and the moment of the last that stays. */
  forgetFrom(moment: number): { key: number | undefined; last: number | undefined } {
    let key: number | undefined;
    for (; this.#next > this.#oldest; this.#next--) {
      const at = (this.#next - 1) & (REMEMBERED - 1);
      const last = this.#moments[at] ?? 0;
      if (last < moment) return { key, last };
      key = this.#keys[at] ?? 0;
      this.#sums[key] = this.sumOf(key) - (this.#amounts[at] ?? 0);
    }
    return { key, last: undefined };
  }
}
