import { open, stat, utimes } from "node:fs/promises";

const BLOCK = 4096;
const CHUNK = 256 * BLOCK;
const MAX_UNDO_BLOCKS = 16_384;
/** Each look gives the file a time of its own, long past, so that any write shows as another. */
let lastMark = 1_000_000_000;

/** Emulated seconds during which a disk is known to have stayed the same. */
interface Span {
  from: number | undefined;
  until: number;
  /** What the blocks at these offsets held in the span before. */
  undo: Map<number, Buffer>;
}

const always = (): Span => ({ from: -Infinity, until: -Infinity, undo: new Map() });

function covers({ from, until }: Span, time: number): boolean {
  return from !== undefined && from <= time && time <= until;
}

/** Follows a file that openMSX writes. `shadow` holds what was last seen in it, and never changes by itself. */
export class DiskHistory {
  #spans: Span[] = [always()];
  #mark: number | undefined;

  constructor(
    private readonly file: string,
    readonly shadow: string,
  ) {}

  /** Emulated seconds since the last write. */
  get quietFor(): number {
    const { from, until } = this.#current;
    return from === undefined ? 0 : until - from;
  }

  /** For a file that is known to equal its shadow. */
  async mark(): Promise<void> {
    lastMark += 2;
    this.#mark = lastMark;
    await utimes(this.file, this.#mark, this.#mark);
  }

  async wasWritten(): Promise<boolean> {
    return this.#mark === undefined || (await stat(this.file)).mtimeMs !== this.#mark * 1000;
  }

  /** Brings the shadow up to date, and says whether the file had changed. It was flushed at `now`. */
  async look(now: number, thoroughly = false): Promise<boolean> {
    if (thoroughly || (await this.wasWritten())) {
      await this.mark();
      const undo = await this.#copyChanges().catch((error: unknown) => {
        this.#mark = undefined;
        throw error;
      });
      if (undo.size > 0) {
        this.#spans.push({ from: undefined, until: -Infinity, undo });
        this.#trim();
        return true;
      }
    }
    this.#current.from ??= now;
    this.#current.until = now;
    return false;
  }

  /** Whether the disk's content at that time is known. */
  knows(time: number): boolean {
    return this.#spans.some((span) => covers(span, time));
  }

  /** Takes the shadow back to a known time. Returns the arguments of `rewind_disk`, which takes the file there. */
  async rewind(time: number): Promise<{ differs: boolean; plan: (string | number)[] }> {
    const later = this.#spans.splice(this.#spans.findLastIndex((span) => covers(span, time)) + 1);
    const blocks = new Map(later.reverse().flatMap(({ undo }) => [...undo]));
    const shadow = await open(this.shadow, "r+");
    try {
      for (const [offset, bytes] of blocks) await shadow.write(bytes, 0, bytes.length, offset);
    } finally {
      await shadow.close();
    }
    if (blocks.size > 0) this.#mark = undefined;
    return { differs: blocks.size > 0, plan: [this.file, this.shadow, BLOCK, ...blocks.keys()] };
  }

  /** For when openMSX's recording starts again. */
  forget(now: number): void {
    this.#spans = [{ ...always(), until: now }];
  }

  get #current(): Span {
    return this.#spans.at(-1) ?? always();
  }

  #trim(): void {
    const blocks = (): number => this.#spans.slice(1).reduce((sum, { undo }) => sum + undo.size, 0);
    while (blocks() > MAX_UNDO_BLOCKS) this.#spans.shift();
    this.#spans[0]?.undo.clear();
  }

  async #copyChanges(): Promise<Map<number, Buffer>> {
    const undo = new Map<number, Buffer>();
    const [now, before] = [Buffer.alloc(CHUNK), Buffer.alloc(CHUNK)];
    const file = await open(this.file);
    try {
      const shadow = await open(this.shadow, "r+");
      try {
        for (let start = 0, length = CHUNK; length === CHUNK; start += CHUNK) {
          ({ bytesRead: length } = await file.read(now, 0, CHUNK, start));
          await shadow.read(before.fill(0), 0, CHUNK, start);
          for (let at = 0; at < length; at += BLOCK) {
            const end = Math.min(at + BLOCK, length);
            if (now.compare(before, at, end, at, end) === 0) continue;
            undo.set(start + at, Buffer.from(before.subarray(at, end)));
            await shadow.write(now, at, end - at, start + at);
          }
        }
      } finally {
        await shadow.close();
      }
    } finally {
      await file.close();
    }
    return undo;
  }
}
