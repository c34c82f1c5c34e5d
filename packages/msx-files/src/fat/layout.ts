import { RetroError } from "@retro/core";
import { ENTRY } from "./entry.js";

const SECTOR = 512;

export type ReadBytes = (offset: number, length: number) => Promise<Buffer>;

/** Where things are in a FAT12 or FAT16 volume, in bytes from the start of the image. */
export interface Layout {
  fatOffsets: number[];
  fatBytes: number;
  rootOffset: number;
  rootBytes: number;
  dataOffset: number;
  clusterBytes: number;
  clusters: number;
}

const BOOT = {
  sectorBytes: 11,
  cluster: 13,
  reserved: 14,
  fats: 16,
  entries: 17,
  sectors: 19,
  fat: 22,
  many: 32,
};
const SUNRISE_SIGNATURE = "\xeb\xfe\x90MSX_IDE ";
/** Where the first partition's start sector is kept: Sunrise fills its table backwards. */
const FIRST_PARTITION = { sunrise: 0x1f6, mbr: 0x1c6 };

/** A volume's parameters, in sectors but for the root's `entries`. */
interface Geometry {
  reserved: number;
  fats: number;
  fat: number;
  entries: number;
  cluster: number;
  sectors: number;
}

/** The floppy formats that the first byte of the FAT stands for. MSX-DOS needs no parameter block for them. */
const MEDIA = new Map([
  [0xf8, { sectors: 720, cluster: 2, fat: 2, entries: 112 }],
  [0xf9, { sectors: 1440, cluster: 2, fat: 3, entries: 112 }],
  [0xfa, { sectors: 640, cluster: 2, fat: 1, entries: 112 }],
  [0xfb, { sectors: 1280, cluster: 2, fat: 2, entries: 112 }],
  [0xfc, { sectors: 360, cluster: 1, fat: 2, entries: 64 }],
  [0xfd, { sectors: 720, cluster: 2, fat: 2, entries: 112 }],
  [0xfe, { sectors: 320, cluster: 1, fat: 1, entries: 64 }],
  [0xff, { sectors: 640, cluster: 2, fat: 1, entries: 112 }],
]);

function parameterBlock(boot: Buffer): Geometry | undefined {
  if (boot.length < SECTOR || boot.readUInt16LE(BOOT.sectorBytes) !== SECTOR) return undefined;
  return {
    reserved: boot.readUInt16LE(BOOT.reserved),
    fats: boot.readUInt8(BOOT.fats),
    fat: boot.readUInt16LE(BOOT.fat),
    entries: boot.readUInt16LE(BOOT.entries),
    cluster: boot.readUInt8(BOOT.cluster),
    sectors: boot.readUInt16LE(BOOT.sectors) || boot.readUInt32LE(BOOT.many),
  };
}

/** One byte is little to go by, so the rest of the FAT's mark and the image's size must agree with it. */
function mediaFormat([media = 0, ...mark]: Buffer, imageBytes: number): Geometry | undefined {
  const format = MEDIA.get(media);
  if (!format || mark[0] !== 0xff || mark[1] !== 0xff) return undefined;
  const fits = Math.abs(imageBytes / SECTOR - format.sectors) <= format.sectors / 10;
  return fits ? { ...format, reserved: 1, fats: 2 } : undefined;
}

function layoutOf(geometry: Geometry | undefined, start: number): Layout | undefined {
  if (!geometry || Object.values(geometry).includes(0)) return undefined;
  const fatOffset = start + geometry.reserved * SECTOR;
  const fatBytes = geometry.fat * SECTOR;
  const rootOffset = fatOffset + geometry.fats * fatBytes;
  const rootBytes = geometry.entries * ENTRY;
  const dataOffset = rootOffset + Math.ceil(rootBytes / SECTOR) * SECTOR;
  const clusterBytes = geometry.cluster * SECTOR;
  const clusters = Math.floor((start + geometry.sectors * SECTOR - dataOffset) / clusterBytes);
  if (!(clusters > 0 && clusters < 0xfff6)) return undefined;
  const fatOffsets = Array.from({ length: geometry.fats }, (_, copy) => fatOffset + copy * fatBytes);
  return { fatOffsets, fatBytes, rootOffset, rootBytes, dataOffset, clusterBytes, clusters };
}

async function firstPartition(table: Buffer, read: ReadBytes): Promise<Layout | undefined> {
  if (table.length < SECTOR) return undefined;
  const sunrise = table.toString("latin1").startsWith(SUNRISE_SIGNATURE);
  const start = table.readUInt32LE(sunrise ? FIRST_PARTITION.sunrise : FIRST_PARTITION.mbr) * SECTOR;
  return layoutOf(parameterBlock(await read(start, SECTOR)), start);
}

/** The volume of a floppy image, or the first partition of a hard disk image. Its last sectors may be missing. */
export async function findVolume(read: ReadBytes, imageBytes: number, path: string): Promise<Layout> {
  const first = await read(0, SECTOR);
  const layouts = [
    layoutOf(parameterBlock(first), 0),
    await firstPartition(first, read),
    layoutOf(mediaFormat(await read(SECTOR, 3), imageBytes), 0),
  ].filter((layout) => layout !== undefined);
  const isWhole = ({ dataOffset, clusters, clusterBytes }: Layout): boolean =>
    dataOffset + clusters * clusterBytes <= imageBytes;
  const layout = layouts.find(isWhole) ?? layouts.find(({ dataOffset }) => dataOffset <= imageBytes);
  if (layout) return layout;
  const advice = "Use a formatted .dsk image or a folder.";
  throw new RetroError("not-a-dos-disk", "caller", `${path} has no FAT12 or FAT16 volume. ${advice}`);
}

const FIRST_CLUSTER = 2;
const MAX_FAT12_CLUSTERS = 4084;

/** A file allocation table, changed in place in `bytes`. */
export class Fat {
  private readonly wide: boolean;
  private readonly limit: number;

  constructor(
    readonly bytes: Buffer,
    private readonly layout: Layout,
  ) {
    // Some MSX formatters give FAT12 a few clusters more than a PC would; the table's size shows it.
    this.wide = layout.clusters > MAX_FAT12_CLUSTERS && bytes.length >= layout.clusters * 2;
    const room = this.wide ? bytes.length / 2 : Math.min(0xff7, Math.floor(bytes.length / 1.5));
    this.limit = Math.min(FIRST_CLUSTER + layout.clusters, room);
  }

  offsetOf(cluster: number): number {
    return this.layout.dataOffset + (cluster - FIRST_CLUSTER) * this.layout.clusterBytes;
  }

  free(): number[] {
    const all = Array.from({ length: this.limit - FIRST_CLUSTER }, (_, index) => FIRST_CLUSTER + index);
    return all.filter((cluster) => this.get(cluster) === 0);
  }

  chain(first: number): number[] {
    const chain = new Set<number>();
    for (let at = first; at >= FIRST_CLUSTER && at < this.limit && !chain.has(at); at = this.get(at))
      chain.add(at);
    return [...chain];
  }

  release(chain: number[]): void {
    for (const cluster of chain) this.set(cluster, 0);
  }

  link(chain: number[]): void {
    for (const [index, cluster] of chain.entries()) this.set(cluster, chain[index + 1] ?? 0xffff);
  }

  private field(cluster: number): { offset: number; shift: number; mask: number } {
    if (this.wide) return { offset: cluster * 2, shift: 0, mask: 0xffff };
    return { offset: Math.floor(cluster * 1.5), shift: cluster & 1 ? 4 : 0, mask: 0xfff };
  }

  private get(cluster: number): number {
    const { offset, shift, mask } = this.field(cluster);
    return (this.bytes.readUInt16LE(offset) >> shift) & mask;
  }

  private set(cluster: number, value: number): void {
    const { offset, shift, mask } = this.field(cluster);
    const others = this.bytes.readUInt16LE(offset) & ~(mask << shift);
    this.bytes.writeUInt16LE(others | ((value & mask) << shift), offset);
  }
}
