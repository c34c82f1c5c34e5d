import { stopsFor } from "../../conditions.js";
import {
  type CpuState,
  END_OF_CONVENTIONAL_MEMORY,
  linearOf,
  pcOf,
  readFarPointer,
  realModeState,
  stackPointerOf,
} from "../../cpu.js";
import type { Halt, Point } from "../backend.js";
import type { Dialect } from "./dialect.js";

const INT = 0xcd;
const INT3 = 0xcc;
const FRAME_SIZE = 6;
const MAX_SERVICE_STACK = 256;
const EMS = 0x67;
const SERVICES = { first: 0x10, last: 0x3e };

/** Those of the BIOS, DOS, common drivers and floating-point emulators, which come back behind the instruction. */
export function isStandardInterrupt(number: number): boolean {
  return (number >= SERVICES.first && number <= SERVICES.last) || number === EMS;
}

export async function handlerOf(dialect: Pick<Dialect, "readMemory">, number: number): Promise<number> {
  return linearOf(await readFarPointer(dialect, number * 4));
}

/**
 * A plain stub catches an interrupt only at its handler. If the CPU is at one and an INT instruction
 * brought it there, that is undone, so that conditions and the user see the caller's registers.
 */
export async function catchInterrupt(
  dialect: Dialect,
  cpu: CpuState,
  points: readonly Point[],
): Promise<Halt | undefined> {
  const stopping = points.filter(({ kind, log }) => kind === "interrupt" && !log);
  for (const number of new Set(stopping.map(({ address }) => address))) {
    const seen = await registersForInterrupt(dialect, cpu, number);
    const hits =
      seen &&
      (await stopsFor(
        dialect,
        seen,
        stopping.filter(({ address }) => address === number),
      ));
    if (!seen || !hits) continue;
    if (seen !== cpu) await dialect.writeRegisters(seen.registers);
    return { reason: "interrupt", number, ...hits };
  }
  return undefined;
}

/** If the CPU is at this interrupt's handler: the registers that a breakpoint on it would show. */
export async function registersForInterrupt(
  dialect: Dialect,
  cpu: CpuState,
  number: number,
): Promise<CpuState | undefined> {
  if (cpu.protectedMode || (await handlerOf(dialect, number)) !== pcOf(cpu)) return undefined;
  const call = await findCall(dialect, cpu);
  // Several vectors may share one handler.
  if (call && call.number !== number) return undefined;
  return call?.cpu ?? cpu;
}

async function findCall(
  dialect: Dialect,
  cpu: CpuState,
): Promise<{ number: number; cpu: CpuState } | undefined> {
  const { registers } = cpu;
  const sp = stackPointerOf(cpu);
  const frame = await dialect.readMemory(cpu.bases.ss + sp, FRAME_SIZE);
  const [ip, cs, flags] = [frame.readUInt16LE(0), frame.readUInt16LE(2), frame.readUInt16LE(4)];
  if (ip < 2) return undefined;
  const [opcode, last = 0] = await dialect.readMemory(cs * 16 + ip - 2, 2);
  const [number, length] = opcode === INT ? [last, 2] : last === INT3 ? [3, 1] : [];
  if (number === undefined || length === undefined || (await handlerOf(dialect, number)) !== pcOf(cpu))
    return undefined;
  const esp = registers.esp - sp + ((sp + FRAME_SIZE) & 0xffff);
  const eflags = registers.eflags - (registers.eflags & 0xffff) + flags;
  return { number, cpu: realModeState({ ...registers, cs, eip: ip - length, esp, eflags }) };
}

/** Where a service will return to the program: the innermost address on the stack that follows an INT outside the services. */
export async function findServiceCaller(dialect: Dialect, cpu: CpuState): Promise<number | undefined> {
  const sp = stackPointerOf(cpu);
  const stack = await dialect.readMemory(cpu.bases.ss + sp, Math.min(MAX_SERVICE_STACK, 0x1_0000 - sp));
  for (let at = 0; at + FRAME_SIZE <= stack.length; at += 2) {
    const [ip, cs, flags] = [stack.readUInt16LE(at), stack.readUInt16LE(at + 2), stack.readUInt16LE(at + 4)];
    const address = cs * 16 + ip;
    // Bit 1 of the flags is always set, and bits 3 and 5 never.
    const plausible =
      (flags & 0x2a) === 0x02 &&
      cs !== 0 &&
      address < END_OF_CONVENTIONAL_MEMORY &&
      !dialect.isService(address);
    if (plausible && (await dialect.readMemory(address - 2, 1))[0] === INT) return address;
  }
  return undefined;
}
