// An opcode is three bit fields, xx yyy zzz. Where yyy names a register pair, it splits again into pp q.
import { hexText, MEMORY, type Operands, REGISTERS } from "./operands.js";

/** `loop` is `djnz`; `repeat` is `ldir` and its kin. */
export type Flow = "call" | "rst" | "return" | "jump" | "loop" | "repeat" | "halt" | "plain";

export interface Operation {
  text: string;
  /** Where a jump, call, `djnz` or `rst` goes, if the instruction itself says so. */
  target?: number;
  flow: Flow;
  /** Whether the flow depends on a flag or a counter. */
  conditional: boolean;
}

const CONDITIONS = ["nz", "z", "nc", "c", "po", "pe", "p", "m"];
const ARITHMETIC = ["add a,", "adc a,", "sub ", "sbc a,", "and ", "xor ", "or ", "cp "];
const SHIFTS = ["rlc", "rrc", "rl", "rr", "sla", "sra", "sli", "srl"];
const ACCUMULATOR = ["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"];
const SPECIAL = ["ld i,a", "ld r,a", "ld a,i", "ld a,r", "rrd", "rld"];
const BLOCK = [
  ["ldi", "cpi", "ini", "outi"],
  ["ldd", "cpd", "ind", "outd"],
  ["ldir", "cpir", "inir", "otir"],
  ["lddr", "cpdr", "indr", "otdr"],
];
const [BITS, IX, EXTENDED, IY] = [0xcb, 0xdd, 0xed, 0xfd];

export function decode(read: Operands): Operation {
  const first = read.next();
  if (first === EXTENDED) return extended(read);
  if (first !== IX && first !== IY) return unprefixed(first, read);
  read.index = first === IX ? "ix" : "iy";
  const opcode = read.next();
  if (opcode === IX || opcode === IY || opcode === EXTENDED) {
    // Only the last of several prefixes counts.
    read.length = 1;
    return plain(read.data());
  }
  const operation = unprefixed(opcode, read);
  // The CPU runs a needless prefix and its instruction as one step.
  return read.indexUsed ? operation : { ...operation, text: `${read.data()} ; ${operation.text}` };
}

function fields(opcode: number): [x: number, y: number, z: number] {
  return [opcode >> 6, (opcode >> 3) & 7, opcode & 7];
}

function plain(text: string): Operation {
  return { text, flow: "plain", conditional: false };
}

function branch(name: string, flow: Flow, target: number, read: Operands, condition?: string): Operation {
  const text = `${name} ${condition ? `${condition},` : ""}${read.word(target)}`;
  return { text, target, flow, conditional: condition !== undefined || flow === "loop" };
}

function load(register: string, memory: string, fromMemory: number): string {
  return fromMemory ? `ld ${register},(${memory})` : `ld (${memory}),${register}`;
}

function unprefixed(opcode: number, read: Operands): Operation {
  if (opcode === BITS) return plain(bitOperation(read));
  const [x, y, z] = fields(opcode);
  if (x === 0) return z === 0 ? relative(y, read) : plain(loadOrCount(y, z, read));
  if (x === 2) return plain(`${ARITHMETIC[y]}${read.register(z)}`);
  if (x === 3) return control(y, z, read) ?? plain(stackOrImmediate(y, z, read));
  if (y === MEMORY && z === MEMORY) return { text: "halt", flow: "halt", conditional: false };
  return plain(`ld ${read.register(y, z === MEMORY)},${read.register(z, y === MEMORY)}`);
}

function relative(y: number, read: Operands): Operation {
  if (y < 2) return plain(y === 0 ? "nop" : "ex af,af'");
  if (y === 2) return branch("djnz", "loop", read.nextRelative(), read);
  return branch("jr", "jump", read.nextRelative(), read, CONDITIONS[y - 4]);
}

function loadOrCount(y: number, z: number, read: Operands): string {
  const [p, q] = [y >> 1, y & 1];
  switch (z) {
    case 1:
      return q ? `add ${read.hl()},${read.pair(p)}` : `ld ${read.pair(p)},${read.immediate()}`;
    case 2:
      return load(p === 2 ? read.hl() : "a", p < 2 ? read.pair(p) : read.word(), q);
    case 3:
      return `${q ? "dec" : "inc"} ${read.pair(p)}`;
    case 4:
      return `inc ${read.register(y)}`;
    case 5:
      return `dec ${read.register(y)}`;
    case 6:
      return `ld ${read.register(y)},${read.byte()}`;
    default:
      return `${ACCUMULATOR[y]}`;
  }
}

function control(y: number, z: number, read: Operands): Operation | undefined {
  if (z === 0) return { text: `ret ${CONDITIONS[y]}`, flow: "return", conditional: true };
  if (z === 1 && y === 1) return { text: "ret", flow: "return", conditional: false };
  if (z === 1 && y === 5) return { text: `jp (${read.hl()})`, flow: "jump", conditional: false };
  if (z === 2) return branch("jp", "jump", read.nextWord(), read, CONDITIONS[y]);
  if (z === 3 && y === 0) return branch("jp", "jump", read.nextWord(), read);
  if (z === 4) return branch("call", "call", read.nextWord(), read, CONDITIONS[y]);
  if (z === 5 && y === 1) return branch("call", "call", read.nextWord(), read);
  if (z === 7) return { text: `rst ${hexText(y * 8, 2)}`, target: y * 8, flow: "rst", conditional: false };
  return undefined;
}

function stackOrImmediate(y: number, z: number, read: Operands): string {
  if (z === 6) return `${ARITHMETIC[y]}${read.byte()}`;
  if (z === 5) return `push ${read.pair(y >> 1, "af")}`;
  if (z === 1) return y === 3 ? "exx" : y === 7 ? `ld sp,${read.hl()}` : `pop ${read.pair(y >> 1, "af")}`;
  if (y === 2) return `out (${read.byte()}),a`;
  if (y === 3) return `in a,(${read.byte()})`;
  if (y === 4) return `ex (sp),${read.hl()}`;
  return y === 5 ? "ex de,hl" : y === 6 ? "di" : "ei";
}

/** With an index prefix the offset comes before the opcode, and a register named there gets a copy. */
function bitOperation(read: Operands): string {
  const indexed = read.index === "hl" ? undefined : read.register(MEMORY);
  const [x, y, z] = fields(read.next());
  const name = x === 0 ? `${SHIFTS[y]} ` : `${["bit", "res", "set"][x - 1]} ${y},`;
  const copy = indexed && z !== MEMORY && x !== 1 ? `,${REGISTERS[z]}` : "";
  return `${name}${indexed ?? REGISTERS[z]}${copy}`;
}

function extended(read: Operands): Operation {
  const [x, y, z] = fields(read.next());
  const block = x === 2 ? BLOCK[y - 4]?.[z] : undefined;
  if (block) return y < 6 ? plain(block) : { text: block, flow: "repeat", conditional: true };
  if (x === 1 && z === 5) return { text: y === 1 ? "reti" : "retn", flow: "return", conditional: false };
  const text = x === 1 ? portOrWord(y, z, read) : x === 3 ? multiply(y, z, read) : undefined;
  return plain(text ?? read.data());
}

function portOrWord(y: number, z: number, read: Operands): string | undefined {
  const [p, q] = [y >> 1, y & 1];
  switch (z) {
    case 0:
      return `in ${y === MEMORY ? "f" : REGISTERS[y]},(c)`;
    case 1:
      return `out (c),${y === MEMORY ? "0" : REGISTERS[y]}`;
    case 2:
      return `${q ? "adc" : "sbc"} hl,${read.pair(p)}`;
    case 3:
      return load(read.pair(p), read.word(), q);
    case 4:
      return "neg";
    case 6:
      return `im ${Math.max((y & 3) - 1, 0)}`;
    default:
      return SPECIAL[y];
  }
}

/** The R800's additions. A Z80 skips them. */
function multiply(y: number, z: number, read: Operands): string | undefined {
  if (z === 1 && y !== MEMORY) return `mulub a,${REGISTERS[y]}`;
  if (z === 3 && y % 2 === 0) return `muluw hl,${read.pair(y >> 1)}`;
  return undefined;
}
