import { Transform, type TransformCallback } from "node:stream";
import { MAX_MESSAGE_BYTES } from "./limits.js";

const NEWLINE = 0x0a;
const EDGE_BYTES = 1024;

// Only scalar members may stand between the outer brace and the id, so an argument named id is never taken for it.
const SCALAR = String.raw`(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)`;
const MEMBER = String.raw`\s*"\w+"\s*:\s*${SCALAR}\s*`;
const ID = String.raw`\s*"id"\s*:\s*(?:"([^"\\]*)"|(-?\d+))\s*`;
const ID_IN_HEAD = new RegExp(String.raw`^\s*\{(?:${MEMBER},)*${ID},`);
const ID_IN_TAIL = new RegExp(String.raw`,${ID}(?:,${MEMBER})*\}\s*$`);

/** Passes whole lines on, one at a time. Of a line past the limit it holds only the ends, which have its id. */
export class MessageLines extends Transform {
  #parts: Buffer[] = [];
  #length = 0;
  /** Set once the line is too long. */
  #head: string | undefined;

  constructor(private readonly onTooLong: (id: string | number | undefined, bytes: number) => void) {
    super({ readableObjectMode: true });
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1;
      this.#add(chunk.subarray(start, end || undefined));
      if (end === 0) break;
      this.#finishLine();
      start = end;
    }
    done();
  }

  #add(part: Buffer): void {
    this.#parts.push(part);
    this.#length += part.length;
    if (this.#length <= MAX_MESSAGE_BYTES) return;
    const held = Buffer.concat(this.#parts);
    this.#head ??= held.toString("utf8", 0, EDGE_BYTES);
    this.#parts = [held.subarray(-EDGE_BYTES)];
  }

  #finishLine(): void {
    const held = Buffer.concat(this.#parts);
    if (this.#head === undefined) this.push(held);
    else {
      const [, text, number] = ID_IN_HEAD.exec(this.#head) ?? ID_IN_TAIL.exec(held.toString()) ?? [];
      this.onTooLong(number === undefined ? text : Number(number), this.#length);
    }
    this.#parts = [];
    this.#length = 0;
    this.#head = undefined;
  }
}
