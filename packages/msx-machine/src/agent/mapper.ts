// A mapper does not say how large it is, and many cannot be read back. It ignores the bits of a segment's
// number that it has no use for, so too high a number selects a lower segment, maybe the monitor's own.

import { RetroError, type WaitOptions } from "@retro/core";
import type { AgentClient } from "@retro/msx-wire";

const PAGE_BYTES = 0x4000;
/** The BIOS's inter-slot routines, which mark the segment of page 3. */
const RDPRIM = 0xf380;
const SAMPLE_BYTES = 32;
/** In a page, clear of the interrupt handler and of cartridges' bank and disk registers. */
const PROBE_OFFSET = 0x0100;

/** Selects the segments of an idle monitor, and only ones that it has seen to be real and not in use. */
export class Mapper {
  /** By page. MSX-DOS and the BIOS start with these. */
  readonly #selected = [3, 2];

  constructor(private readonly client: AgentClient) {}

  async select(page: number, segment: number, options?: WaitOptions): Promise<void> {
    await this.client.selectSegment(page, segment, options);
    // From here on, a cancellation must not leave the probe's byte or an unchecked segment in place.
    const refusal = await this.#check(page, segment);
    if (!refusal) {
      this.#selected[page] = segment;
      return;
    }
    const before = this.#selected[page] ?? 0;
    await this.client.selectSegment(page, before);
    throw new RetroError("bad-segment", "caller", `${refusal} Page ${page} now has segment ${before}.`);
  }

  async #check(page: number, segment: number): Promise<string | undefined> {
    const { client } = this;
    if (await this.#showsMonitor(page))
      return `Segment ${segment} is, or wraps round to, one that the monitor runs in. A write there would crash it.`;

    const address = page * PAGE_BYTES + PROBE_OFFSET;
    const peek = async (): Promise<number> => (await client.readRam(address, 1)).readUInt8();
    const lower = segment === 0 ? 1 : segment - (1 << Math.floor(Math.log2(segment)));
    const peekLower = async (): Promise<number> => {
      await client.selectSegment(page, lower);
      return peek().finally(() => client.selectSegment(page, segment));
    };
    const [old, lowerBefore] = [await peek(), await peekLower()];
    await client.writeRam(address, Uint8Array.of(~old));
    try {
      if ((await peek()) === old)
        return `Page ${page} shows no RAM with segment ${segment}. Select the mapper's slot there first, or a lower segment.`;
      if ((await peekLower()) === lowerBefore) return undefined;
      return `There is no segment ${segment}: it shows the same RAM as ${lower}. The mapper is smaller, or this slot has none.`;
    } finally {
      await client.writeRam(address, Uint8Array.of(old));
    }
  }

  async #showsMonitor(page: number): Promise<boolean> {
    const monitor = this.client.hello.protectedRanges.slice(0, 1).map(({ first }) => first);
    for (const address of [RDPRIM, ...monitor]) {
      const own = await this.client.readRam(address, SAMPLE_BYTES);
      const shown = await this.client.readRam(page * PAGE_BYTES + (address % PAGE_BYTES), SAMPLE_BYTES);
      if (new Set(own).size > 1 && own.equals(shown)) return true;
    }
    return false;
  }
}
