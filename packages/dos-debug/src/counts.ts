import type { Counted, Counts } from "@retro/debugger";
import { type Address, describeLinear } from "./address.js";
import type { CoverageRecorder, Recording } from "./backends/backend.js";
import type { MachineView } from "./cpu.js";
import { instructionLength, MAX_INSTRUCTION_LENGTH } from "./disassembly.js";
import type { Dos } from "./model.js";
import { PagedMemory } from "./paged-memory.js";

const ROM = { start: 0xc_0000, end: 0x10_0000 };

const outsideRom = (address: number): boolean => address < ROM.start || address >= ROM.end;

/** A back end's recording, without the ROM, and with each instruction's segment and length. */
export function countsOver(machine: MachineView, recorder: CoverageRecorder): Counts<Dos> {
  return {
    start: ({ sample }) => recorder.start(sample),
    stop: () => recorder.stop(),
    read: async () => countedOf(machine, await recorder.read()),
  };
}

async function countedOf(machine: MachineView, recording: Recording): Promise<Counted<Dos>> {
  const cpu = await machine.readCpu();
  const calls = recording.calls.filter(({ address }) => outsideRom(address));
  const inSegment = (linear: number, segment: number | undefined): Address => {
    const offset = linear - (segment ?? 0) * 16;
    return segment !== undefined && !cpu.protectedMode && offset >= 0 && offset <= 0xffff
      ? { linear, far: { segment, offset } }
      : describeLinear(linear, cpu);
  };
  const memory = new PagedMemory(machine);
  const executed: Counted<Dos>["executed"] = [];
  let callsBelow = 0;
  for (const [index, address] of recording.executed.entries()) {
    if (!outsideRom(address)) continue;
    const code = await memory.read(address, MAX_INSTRUCTION_LENGTH);
    // The recording does not say in which mode an instruction ran. The next one that ran settles it.
    const likely = instructionLength(code, address >= ROM.end ? 32 : 16);
    const gap = (recording.executed[index + 1] ?? 0) - address;
    const fits =
      likely === gap ||
      ((address >= ROM.end || cpu.codeBits === 32) &&
        instructionLength(code, address >= ROM.end ? 16 : 32) === gap);
    // The segment that the code ran in is that of the routine before it.
    while ((calls[callsBelow]?.address ?? Infinity) <= address) callsBelow++;
    executed.push({
      address: inSegment(address, calls[callsBelow - 1]?.segment),
      length: fits ? gap : likely,
    });
  }
  return {
    executed,
    functions: calls.map(({ address, segment, count, time }) => ({
      address: inSegment(address, segment),
      calls: recording.sampled ? undefined : count,
      time,
    })),
    time: recording.time,
  };
}
