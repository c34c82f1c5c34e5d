import { badArgument } from "./errors.js";
import { hex, parseHexBytes } from "./hex.js";
import { joinNotes } from "./notes.js";

export type Change = boolean | "increased" | "decreased";

export interface SearchRequest<Space extends string> {
  space?: Space | undefined;
  /** Hex bytes, with `??` for any. */
  pattern?: string | undefined;
  text?: string | undefined;
  value?: number | undefined;
  changed?: Change | undefined;
  /** Bytes in a value. */
  size?: 1 | 2 | 4 | undefined;
  /** Forget the previous search. */
  restart?: boolean | undefined;
}

interface Place {
  address: string;
  /** The same from the program's first byte. */
  image?: string | undefined;
  symbol?: string | undefined;
}

export interface SearchResult<Space extends string> {
  space: Space;
  total: number;
  /** After a pattern or text, `value` is the matched bytes in their order. */
  matches: (Place & { value: string })[];
  note?: string | undefined;
}

/** A copy of one space. */
export interface MemoryImage {
  bytes: Buffer;
  /** Whether the byte at an index is worth searching. Default: all are. */
  has?(index: number): boolean;
  describe(index: number): Place;
}

/** A new search is for a `pattern`, which may be anywhere, or for a `variable`. */
export type SearchPurpose = "pattern" | "variable" | "narrowing";

export interface Searchable<Space extends string> {
  defaultSpace(): Promise<Space>;
  read(space: Space, purpose: SearchPurpose): Promise<MemoryImage>;
  encode(text: string): Promise<Uint8Array>;
}

interface Candidates<Space> {
  space: Space;
  size: number;
  indexes: Uint32Array;
  bytes: Buffer;
}

const MAX_PATTERN_BYTES = 256;
/** Of all the matches that are listed. */
const MAX_SHOWN_BYTES = 8192;

function refuse(problem: string): never {
  throw badArgument(problem);
}

function hasChanged(change: Change, before: number, now: number): boolean {
  if (typeof change === "boolean") return (now !== before) === change;
  return change === "increased" ? now > before : now < before;
}

function sizeOf(value: number): number {
  return value > 0xffff ? 4 : value > 0xff ? 2 : 1;
}

/** Finds bytes, and narrows what it found by how it has changed since. */
export class MemorySearch<Space extends string> {
  #previous: Candidates<Space> | undefined;

  constructor(private readonly machine: Searchable<Space>) {}

  async search(request: SearchRequest<Space>, limit: number): Promise<SearchResult<Space>> {
    const { value, changed } = request;
    const pattern = await this.#patternOf(request);
    const previous = pattern || request.restart ? undefined : this.#previous;
    const space = request.space ?? previous?.space ?? (await this.machine.defaultSpace());
    const size = request.size ?? previous?.size ?? sizeOf(value ?? 0);
    if (previous && previous.space !== space)
      refuse(`The last search was in ${previous.space}. Add restart.`);
    if (value !== undefined && value >= 256 ** size)
      refuse(`${value} is more than ${size === 1 ? "one byte" : "two bytes"}. Add size ${sizeOf(value)}.`);
    if (!pattern && value === undefined && changed === undefined && !request.restart) {
      refuse("Give a pattern, text, value or changed. With restart alone, all of memory is remembered.");
    }
    if (changed !== undefined && !previous) {
      refuse("There is no earlier search to compare with. Search for a value first, or give restart alone.");
    }

    const purpose = pattern ? "pattern" : previous ? "narrowing" : "variable";
    const { bytes, has, describe } = await this.machine.read(space, purpose);
    const length = Math.max(size, pattern?.length ?? 0);
    const fits = (index: number): boolean => {
      if (index + length > bytes.length) return false;
      for (let offset = 0; pattern && offset < pattern.length; offset++) {
        if (pattern[offset] !== undefined && pattern[offset] !== bytes[index + offset]) return false;
      }
      if (has && !(has(index) && has(index + length - 1))) return false;
      const now = bytes.readUIntLE(index, size);
      if (value !== undefined && now !== value) return false;
      return (
        !previous || changed === undefined || hasChanged(changed, previous.bytes.readUIntLE(index, size), now)
      );
    };
    const found = new Uint32Array(previous?.indexes.length ?? bytes.length);
    let total = 0;
    for (let candidate = 0; candidate < found.length; candidate++) {
      const index = previous?.indexes[candidate] ?? candidate;
      if (fits(index)) found[total++] = index;
    }
    this.#previous = { space, size, indexes: found.slice(0, total), bytes };
    const listed = Math.min(total, limit, Math.floor(MAX_SHOWN_BYTES / length));
    const matches = Array.from(found.subarray(0, listed), (index) => ({
      ...describe(index),
      value: pattern
        ? bytes.toString("hex", index, index + pattern.length).toUpperCase()
        : hex(bytes.readUIntLE(index, size), 2 * size),
    }));
    const notes = [
      previous && `Narrowed from the last search's ${previous.indexes.length}; restart searches anew.`,
      total > listed && `Only the first ${listed} are listed.`,
    ];
    return { space, total, matches, note: joinNotes(...notes) };
  }

  async #patternOf({ pattern, text }: SearchRequest<Space>): Promise<(number | undefined)[] | undefined> {
    if (pattern !== undefined && text !== undefined) refuse("Give a pattern or a text, not both.");
    const bytes =
      text === undefined
        ? pattern
            ?.split("??")
            .flatMap((part, index) => [...(index > 0 ? [undefined] : []), ...parseHexBytes(part)])
        : [...(await this.machine.encode(text))];
    if (bytes && (bytes.length > MAX_PATTERN_BYTES || bytes.every((byte) => byte === undefined))) {
      refuse(`Search for 1 to ${MAX_PATTERN_BYTES} bytes, not all of them ??.`);
    }
    return bytes;
  }
}
