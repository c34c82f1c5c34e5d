import type { Registers } from "@retro/z80";

const CALL = 0xcd;
const JP = 0xc3;
const DI = 0xf3;
const EI = 0xfb;
const NOP = 0x00;
const XOR_A = 0xaf;
const LD_ADDRESS_A = 0x32;
const PUSH_HL = 0xe5;
const POP_AF = 0xf1;
const EX_AF = 0x08;
const EXX = 0xd9;
const LOAD = { bc: [0x01], de: [0x11], hl: [0x21], sp: [0x31], ix: [0xdd, 0x21], iy: [0xfd, 0x21] };

/** Where the called code returns to, from the trampoline's start. */
export const RETURN_OFFSET = 3;

const word = (value: number): number[] => [value & 0xff, value >> 8];

/**
 * Code for the stack that calls `entry` and then takes up the interrupted program with all its registers.
 * On the way out it erases its first byte, which shows that it is no longer in use.
 */
export function trampoline(interrupted: Registers, entry: number): { address: number; data: Buffer } {
  const load = (pair: keyof typeof LOAD, from: string = pair): number[] => [
    ...LOAD[pair],
    ...word(interrupted.get(from)),
  ];
  const loadSet = (set: "" | "2"): number[] => [
    ...[...load("hl", `af${set}`), PUSH_HL, POP_AF],
    ...(["bc", "de", "hl"] as const).flatMap((pair) => load(pair, pair + set)),
  ];
  const code = (start: number): number[] => [
    ...[CALL, ...word(entry)],
    ...[DI, XOR_A, LD_ADDRESS_A, ...word(start)],
    ...[...loadSet("2"), EX_AF, EXX, ...loadSet("")],
    ...[...load("ix"), ...load("iy"), ...load("sp")],
    // No interrupt comes between EI and the jump, so none overwrites it.
    ...[interrupted.get("iff1") ? EI : NOP, JP, ...word(interrupted.get("pc"))],
  ];
  const address = (interrupted.get("sp") - code(0).length) & 0xffff;
  return { address, data: Buffer.from(code(address)) };
}
