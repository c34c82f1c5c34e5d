// How generated code reads the processor.

import { ADDRESS } from "./build.js";
import { type Code, either, I32, i32 } from "./wasm-code.js";

export const SEGMENT_INDEX = { es: 0, cs: 1, ss: 2, ds: 3, fs: 4, gs: 5 } as const;
type Segment = keyof typeof SEGMENT_INDEX;

const PAGE_BITS = 12;
const PAGE_SIZE = 1 << PAGE_BITS;

export const segmentValue = (name: Segment): Code =>
  i32.load16(i32.of(ADDRESS.segmentValues + SEGMENT_INDEX[name] * 2));
export const segmentBase = (name: Segment): Code => i32.at(ADDRESS.segmentBases + SEGMENT_INDEX[name] * 4);

const maskOf = (wide: number): Code => either(I32, i32.load8(i32.of(wide)), i32.of(-1), i32.of(0xffff));
export const CODE_MASK = maskOf(ADDRESS.code32);
export const STACK_MASK = maskOf(ADDRESS.stack32);
export const ESP = i32.at(ADDRESS.registers + 16);
export const EIP = i32.at(ADDRESS.registers + 32);
export const PC = i32.add(segmentBase("cs"), EIP);

export const pageOf = (address: Code): Code => i32.shiftRight(address, i32.of(PAGE_BITS));
export const offsetInPage = (address: Code): Code => i32.and(address, i32.of(PAGE_SIZE - 1));

/** Memory as the TLB shows it. It is `otherwise` for a device, a watched or absent page, and across two pages. */
export function readDirectly(address: Code, size: 1 | 2 | 4, otherwise: Code): Code {
  const pointer = i32.load(i32.shiftLeft(pageOf(address), i32.of(2)), ADDRESS.tlbRead);
  const isAway = i32.or(i32.isZero(pointer), i32.above(offsetInPage(address), i32.of(PAGE_SIZE - size)));
  const read = { 1: i32.load8, 2: i32.load16, 4: i32.load }[size];
  return either(I32, isAway, otherwise, read(i32.add(pointer, address)));
}
