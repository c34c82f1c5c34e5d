import type { PointType, StopReply } from "@retro/gdb-rsp";
import { usesAccessed } from "@retro/x86";
import type { MachineView } from "../../cpu.js";
import { unsupported } from "../../errors.js";
import { readIfThere } from "../../paged-memory.js";
import type { Halt, Point } from "../backend.js";

export type StubPoint = [type: PointType, address: number, length: number];

const WRITE = 2;
const READ = 3;
/** QEMU tells only where a watchpoint starts, so a short one is set byte by byte. Each costs two packets a stop. */
const MAX_BYTEWISE = 16;
/** Graphics memory and ROM do not read back what was written. */
const NOT_RAM = [
  { start: 0xa_0000, end: 0xb_0000 },
  { start: 0xc_0000, end: 0x10_0000 },
];

function isBytewise({ address, length }: Point): boolean {
  return (
    length <= MAX_BYTEWISE && NOT_RAM.every(({ start, end }) => address + length <= start || address >= end)
  );
}

export function checkWatch(point: Point): void {
  if (!isBytewise(point) && [point.condition ?? "", ...(point.log ?? [])].some(usesAccessed))
    throw unsupported(
      `On QEMU, "value", "address" and "accessed" are known only in a watchpoint on up to ${MAX_BYTEWISE} bytes of RAM.`,
    );
}

/** The watchpoints of one leg of a run, and what can be told of the access that ends it. */
export class Watches {
  static async before(machine: MachineView, watches: readonly Point[]): Promise<Watches> {
    const readable = new Map<number, number>();
    for (const { address, length } of watches.filter((point) => point.kind === "read" && isBytewise(point)))
      for (const [index, byte] of (await readIfThere(machine, address, length))?.entries() ?? [])
        readable.set(address + index, byte);
    return new Watches(machine, watches, readable);
  }

  private constructor(
    private readonly machine: MachineView,
    private readonly watches: readonly Point[],
    /** What a read will find, since `inc` leaves another value behind. So any write to these ends the leg too. */
    private readonly readable: ReadonlyMap<number, number>,
  ) {}

  /** Of several that one access touches, QEMU reports the one that was inserted last. */
  get points(): StubPoint[] {
    const typeOf = ({ kind }: Point): PointType => (kind === "read" ? READ : WRITE);
    const bytes = this.watches
      .filter(isBytewise)
      .flatMap((point) =>
        Array.from(
          { length: point.length },
          (_, index): StubPoint => [typeOf(point), point.address + index, 1],
        ),
      );
    return [
      ...[...this.readable.keys()].map((address): StubPoint => [WRITE, address, 1]),
      ...this.watches
        .filter((point) => !isBytewise(point))
        .map((point): StubPoint => [typeOf(point), point.address, point.length]),
      ...bytes.sort(([, first], [, second]) => second - first),
    ];
  }

  async haltOf({ fields }: StopReply): Promise<Halt | undefined> {
    const digits = fields.get("watch") ?? fields.get("rwatch");
    if (digits === undefined) return undefined;
    const address = Number.parseInt(digits, 16);
    if (fields.has("rwatch"))
      return { reason: "watchpoint", access: "read", address, value: this.readable.get(address) };
    const isExact = this.watches.some(
      (point) => isBytewise(point) && address >= point.address && address < point.address + point.length,
    );
    const value = isExact ? (await readIfThere(this.machine, address, 1))?.[0] : undefined;
    return { reason: "watchpoint", access: "write", address, value };
  }
}
