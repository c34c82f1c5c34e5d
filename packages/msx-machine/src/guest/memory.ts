import { hex, RetroError } from "@retro/core";
import type { Machine, Space } from "./machine.js";
import type { Slot } from "./slots.js";

export interface Block {
  space: Space;
  address: number;
  data: Buffer;
  /** Default: the slots that are selected. */
  slot?: Slot | undefined;
}

export function formatRange(address: number, length: number): string {
  return `${hex(address, 4)}-${hex(address + length - 1, 4)}`;
}

async function checkRange(machine: Machine, space: Space, address: number, length: number): Promise<void> {
  const size = await machine.size(space);
  if (length > 0 && address + length <= size) return;
  const problem =
    length > 0
      ? `${formatRange(address, length)} goes past the end of this machine's ${space.toUpperCase()}, ${hex(size - 1, 4)}.`
      : "There are no bytes to write.";
  throw new RetroError("out-of-range", "caller", problem);
}

export async function readMemory(
  machine: Machine,
  space: Space,
  address: number,
  length: number,
  slot?: Slot,
): Promise<Buffer> {
  await checkRange(machine, space, address, length);
  return machine.read(space, address, length, slot);
}

/** Refuses blocks that are out of range or, where they are to be verified, not in RAM. */
async function checkBlocks(machine: Machine, blocks: readonly Block[], verify: boolean): Promise<void> {
  for (const { space, address, data, slot } of blocks) {
    await checkRange(machine, space, address, data.length);
    machine.slowLink?.checkWritable(space, address, data.length);
    // Trying would not do: a write to a cartridge may switch its banks.
    const notRam =
      verify && space === "ram" && !slot ? await machine.firstNotRam(address, data.length) : undefined;
    if (notRam !== undefined) throw notWritten(`${hex(notRam, 4)} is not RAM in the selected slots`);
  }
}

function notWritten(reason: string): RetroError {
  return new RetroError("not-writable", "caller", `${reason}, so nothing was changed.`);
}

/** With `verify`, either all blocks are written and read back, or none is. A slow link does not undo. */
export function writeBlocks(machine: Machine, blocks: readonly Block[], verify: boolean): Promise<void> {
  const read = ({ space, address, data, slot }: Block): Promise<Buffer> =>
    machine.read(space, address, data.length, slot);
  const write = async (all: readonly Block[]): Promise<void> => {
    for (const { space, address, data, slot } of all) await machine.write(space, address, data, slot);
  };
  return machine.frozen(async () => {
    await checkBlocks(machine, blocks, verify);
    if (!verify) return write(blocks);
    if (machine.slowLink) return write(blocks).then(() => verifyInPlace(machine, blocks));
    const originals: Block[] = [];
    for (const block of blocks) originals.push({ ...block, data: await read(block) });
    await write(blocks);
    for (const block of blocks) {
      const found = await read(block);
      const offset = block.data.findIndex((byte, index) => byte !== found[index]);
      if (offset < 0) continue;
      await write(originals);
      throw notWritten(`${hex(block.address + offset, 4)} does not keep what is written to it`);
    }
  });
}

async function verifyInPlace({ slowLink }: Machine, blocks: readonly Block[]): Promise<void> {
  for (const { space, address, data } of blocks) {
    const wrong = await slowLink?.firstDifference(space, address, data);
    if (wrong === undefined) continue;
    const problem = `${hex(wrong, 4)} did not keep what was written to it. The other bytes were written too.`;
    throw new RetroError("verify-failed", "peer", problem);
  }
}

export async function writePort(
  machine: Machine,
  port: number,
  value: number,
  verify: boolean,
): Promise<void> {
  const found = await machine.frozen(async () => {
    await machine.writePort(port, value);
    return verify ? machine.readPort(port) : value;
  });
  if (found === value) return;
  throw new RetroError(
    "verify-failed",
    "peer",
    `${hex(value, 2)} was written to port ${hex(port, 2)}, which now reads ${hex(found, 2)}. Many ports do not read back.`,
  );
}
