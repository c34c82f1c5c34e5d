import { decodeRegisters, encodeRegisters } from "@retro/x86";

/** A halted machine, as far as it is known. */
export class Snapshot {
  /** As `g` gives them. */
  registers = "";
  /** What nobody has read or written is 0. */
  readonly memory = Buffer.alloc(0x11_0000);
  /** Linear addresses. */
  readonly breakpoints = new Set<number>();

  /** Follows `G`, `M`, `Z0` or `z0` as the fork's old dialect does, and returns whether it was one of them. */
  follow(packet: string): boolean {
    const { address, data } = operandsOf(packet);
    const point = (address >>> 16) * 16 + (address & 0xffff);
    if (packet.startsWith("G")) {
      const written = decodeRegisters(Buffer.from(packet.slice(1), "hex"));
      this.registers = encodeRegisters({ ...written, eip: written.cs * 16 + written.eip }).toString("hex");
    } else if (packet.startsWith("M")) this.memory.write(data, address, "hex");
    else if (packet.startsWith("Z0")) this.breakpoints.add(point);
    else if (packet.startsWith("z0")) this.breakpoints.delete(point);
    else return false;
    return true;
  }
}

export function operandsOf(packet: string): { address: number; length: number; data: string } {
  const [, address = "0", length = "0", data = ""] = /^(?:[mM]|[zZ]0,)(\w+),(\w+):?(\w*)$/.exec(packet) ?? [];
  return { address: Number.parseInt(address, 16), length: Number.parseInt(length, 16), data };
}

export const pcOf = (registers: string): number => decodeRegisters(Buffer.from(registers, "hex")).eip;
