import { crc32 } from "node:zlib";
import type { CodeView } from "@retro/x86";
import { ADDRESS } from "../emulator/build.js";
import type { Dosbox } from "../emulator/dosbox.js";
import type { Heap } from "../emulator/heap.js";

export const PAGE_SIZE = 0x1000;
const LOW_PAGES = 0x110;
const VIDEO_PAGES = { first: 0xa0, end: 0xc0 };
const LAST_PAGE = 0xf_ffff;
const PRESENT = 1;

/** Where a linear page leads, besides a heap address. */
const ABSENT = -1;
const DEVICE = -2;

/** The guest's memory by linear address, read without page faults, watchpoints or other side effects. */
export class Memory {
  readonly #heap: Heap;
  /** True while an access is the debugger's own. */
  inspecting = false;

  /** Memory as the core will fetch it, which is the quickest to read. */
  readonly code: CodeView = {
    peek: (address) => {
      const pointer = this.#heap.i32(ADDRESS.tlbRead + (address >>> 12) * 4);
      return pointer === 0 ? this.peek(address) : this.#heap.u8((pointer + address) | 0);
    },
  };

  constructor(private readonly dosbox: Dosbox) {
    this.#heap = dosbox.heap;
  }

  peek(address: number): number | undefined {
    const page = this.#locate(address >>> 12);
    return page >= 0 ? this.#heap.u8(page + (address & 0xfff)) : this.read(address, 1)[0];
  }

  /** Stops short at the first page that is not there. */
  read(address: number, length: number): Buffer {
    const data = Buffer.alloc(length);
    const readByte = this.dosbox.function("mem_readb");
    const done = this.#eachPage(address, length, (source, from, count) => {
      if (source !== DEVICE) this.#heap.bytes.copy(data, from, source, source + count);
      else for (let at = from; at < from + count; at++) data[at] = readByte(address + at);
    });
    return data.subarray(0, done);
  }

  /** Writes all of `data`, ROM included, or nothing if a page is not there. */
  write(address: number, data: Uint8Array): boolean {
    if (this.#eachPage(address, data.length, () => {}) < data.length) return false;
    const writeByte = this.dosbox.function("mem_writeb");
    this.#eachPage(address, data.length, (target, from, count) => {
      const part = data.subarray(from, from + count);
      if (target !== DEVICE) this.#heap.bytes.set(part, target);
      else for (const [index, byte] of part.entries()) writeByte(address + from + index, byte);
    });
    return true;
  }

  /** Of all RAM. */
  checksum(): number {
    const ram = this.#heap.u32(ADDRESS.ramPointer);
    return crc32(this.#heap.bytes.subarray(ram, ram + this.#heap.u32(ADDRESS.ramPages) * PAGE_SIZE));
  }

  #eachPage(
    address: number,
    length: number,
    visit: (place: number, from: number, count: number) => void,
  ): number {
    // Reading planar video memory loads the VGA latches, which the program may be about to store.
    const latch = this.#heap.u32(ADDRESS.vgaLatch);
    this.inspecting = true;
    let done = 0;
    while (done < length) {
      const offset = (address + done) % PAGE_SIZE;
      const page = this.#locate((address + done - offset) / PAGE_SIZE);
      if (page === ABSENT) break;
      const count = Math.min(PAGE_SIZE - offset, length - done);
      visit(page === DEVICE ? DEVICE : page + offset, done, count);
      done += count;
    }
    this.inspecting = false;
    this.#heap.set32(ADDRESS.vgaLatch, latch);
    return done;
  }

  #locate(linearPage: number): number {
    const page = this.#physicalPage(linearPage);
    if (page === ABSENT) return ABSENT;
    if (page >= VIDEO_PAGES.first && page < VIDEO_PAGES.end) return DEVICE;
    if (page < this.#heap.u32(ADDRESS.ramPages)) return this.#heap.u32(ADDRESS.ramPointer) + page * PAGE_SIZE;
    const handlerOf = this.dosbox.function("MEM_GetPageHandler");
    return handlerOf(page) === handlerOf(LAST_PAGE) ? ABSENT : DEVICE;
  }

  #physicalPage(linearPage: number): number {
    const heap = this.#heap;
    if (linearPage > LAST_PAGE) return ABSENT;
    if (!heap.u8(ADDRESS.pagingEnabled)) {
      return linearPage < LOW_PAGES ? heap.u32(ADDRESS.lowPageMap + linearPage * 4) : linearPage;
    }
    const table = this.#pageTableEntry(heap.u32(ADDRESS.pageDirectory) >>> 12, linearPage >>> 10);
    return this.#pageTableEntry(table, linearPage & 0x3ff);
  }

  #pageTableEntry(tablePage: number, index: number): number {
    if (tablePage === ABSENT || tablePage >= this.#heap.u32(ADDRESS.ramPages)) return ABSENT;
    const entry = this.#heap.u32(this.#heap.u32(ADDRESS.ramPointer) + tablePage * PAGE_SIZE + index * 4);
    return entry & PRESENT ? entry >>> 12 : ABSENT;
  }
}
