// MSX-DOS 2 and Nextor keep directory and FAT sectors in buffers, and never expect a hard disk to
// change under them. Left alone they would miss a new file, and later write the old FAT over it.
import { RetroError } from "@retro/core";
import { type OpenMsx, parseTclList, tcl } from "@retro/openmsx-ctl";

const DOS_VERSION = 0xf313;
const DATA_SEGMENT = 0xf2cf;
const RAM_SLOT = 0xf344;
/** The kernel sees its data segment in page 2. */
const SEGMENT = { base: 0x8000, bytes: 0x4000 };
/** Three kernel variables in a row: the buffer used last, the first of the chain, and how many there are. */
const HEAD = { recent: 0, first: 2, count: 4, bytes: 5 };
const MIN_BUFFERS = 2;
/** A buffer starts with the address of the next. Unit 0 means that it is empty. */
const BUFFER = { unit: 2, flags: 3, bytes: 523 };
const MAX_UNIT = 8;
const DIRTY = 0x80;

const LOCATE_SEGMENT = `{} {
  if {[peek ${DOS_VERSION}] < 0x20 || [peek ${DOS_VERSION}] == 0xFF} return
  set slot [peek ${RAM_SLOT}]
  set mapper [lindex [machine_info slot [expr {$slot & 3}] [expr {$slot >> 2 & 3}] 3] 0]
  set start [expr {[peek ${DATA_SEGMENT}] * ${SEGMENT.bytes}}]
  if {$mapper in [debug list] && $start < [debug size $mapper]} {list $mapper $start}
}`;

/** The offsets of the buffers, if the bytes at `head` describe a sound chain of them. */
function chainAt(segment: Buffer, head: number): number[] | undefined {
  const chain: number[] = [];
  for (let link = head + HEAD.first; segment.readUInt16LE(link) !== 0; chain.push(link)) {
    link = segment.readUInt16LE(link) - SEGMENT.base;
    const fits = link >= 0 && link + BUFFER.bytes <= head;
    const overlaps = chain.some((other) => Math.abs(other - link) < BUFFER.bytes);
    if (!fits || overlaps || segment.readUInt8(link + BUFFER.unit) > MAX_UNIT) return undefined;
  }
  const recent = segment.readUInt16LE(head + HEAD.recent);
  const counted = chain.length >= MIN_BUFFERS && chain.length === segment[head + HEAD.count];
  return counted && (recent === 0 || chain.includes(recent - SEGMENT.base)) ? chain : undefined;
}

/** The variables are near the top of the segment, at an address that changes with the kernel's version. */
function usedBuffers(segment: Buffer): number[] {
  for (let head = SEGMENT.bytes - HEAD.bytes; head > 0; head--) {
    const chain = chainAt(segment, head);
    if (chain) return chain.filter((buffer) => segment[buffer + BUFFER.unit] !== 0);
  }
  return [];
}

/** Empties the running DOS's sector buffers, as its function 5Fh would. The emulator must be paused. */
export async function forgetCachedSectors(emulator: OpenMsx): Promise<void> {
  const [mapper, start] = parseTclList(await emulator.command(tcl`apply ${LOCATE_SEGMENT}`));
  if (mapper === undefined) return;
  const segment = await emulator.read(mapper, Number(start), SEGMENT.bytes);
  const buffers = usedBuffers(segment);
  if (buffers.some((buffer) => segment.readUInt8(buffer + BUFFER.flags) & DIRTY)) {
    const message = "The MSX is in the middle of writing to a disk. Let it finish and close its files first.";
    throw new RetroError("disk-busy", "peer", message);
  }
  for (const buffer of buffers)
    await emulator.write(mapper, Number(start) + buffer + BUFFER.unit, Buffer.of(0));
}
