const PAGE = 4096;
/** Past this share of a file, a copy of all of it is the cheaper. */
const MAX_SHARE = 1 / 4;

/** The pages that were written over between one snapshot and the next, as they were before. */
interface Span {
  pages: Map<number, Uint8Array>;
  next?: Span;
}

/** Snapshots of a large file that cost what is written over, and not the file's size. */
export class OverwrittenPages {
  #latest: Span = { pages: new Map() };
  /** Of the longest snapshot. */
  #length = 0;
  #savedBytes = 0;

  /** Returns the way to `bytes` as they are now. What that gives holds only until the file is next written. */
  snapshot(bytes: Uint8Array): () => Uint8Array {
    if (this.#latest.pages.size > 0) this.#latest = this.#latest.next = { pages: new Map() };
    this.#length = Math.max(this.#length, bytes.length);
    let [data, first]: [Uint8Array, Span | undefined] = [bytes, this.#latest];
    return () => {
      if (!first?.pages.size) return data;
      const spans: Span[] = [];
      for (let span: Span | undefined = first; span; span = span.next) spans.unshift(span);
      [data, first] = [data.slice(), undefined];
      for (const [start, page] of spans.flatMap(({ pages }) => [...pages]))
        if (start < data.length) data.set(page.subarray(0, data.length - start), start);
      return data;
    };
  }

  /** Before a write. If it returns false, the file must be copied instead. */
  preserve(bytes: Uint8Array, position: number, length: number): boolean {
    if (position >= this.#length) return true;
    if (this.#savedBytes > this.#length * MAX_SHARE) return false;
    const { pages } = this.#latest;
    const end = Math.min(position + length, this.#length);
    for (let start = position - (position % PAGE); start < end; start += PAGE) {
      if (pages.has(start)) continue;
      pages.set(start, bytes.slice(start, start + PAGE));
      this.#savedBytes += PAGE;
    }
    return true;
  }
}
