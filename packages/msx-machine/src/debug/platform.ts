import { badArgument, hex, RetroError } from "@retro/core";
import type {
  AddressInput,
  BreakpointRequest,
  Compiled,
  Frame,
  Location,
  Platform,
  PointKind,
  Site,
  StackEntry,
  Status,
} from "@retro/debugger";
import type { Machine } from "../guest/machine.js";
import { formatSlot, parseSlot, type Slot } from "../guest/slots.js";
import { parseAddress, parseNumber } from "./address.js";
import { listCode } from "./listing.js";
import type { Msx, MsxAddress, MsxCpu, MsxDetails, MsxPlace } from "./model.js";
import type { SymbolTable } from "./symbols.js";

/** All that a report needs, from one instant. */
export interface Glimpse {
  cpu: MsxCpu;
  /** From PC on. */
  code: Uint8Array;
  isBehindHalt: boolean;
  time: number;
  /** How far a counted motion has come. */
  progress: { steps?: number; frames?: number };
}

/** What the platform needs of a machine that can be debugged. */
export interface MsxView {
  machine: Machine;
  look(): Promise<Glimpse>;
  /** Refuses a slot that the machine does not have. */
  checkSlot(slot: Slot): Promise<unknown>;
  compile(expression: string, kind: PointKind): Compiled;
  program(): Promise<string>;
  identify(): Promise<string>;
}

const SHOWN_INSTRUCTIONS = 4;
const SIZES = { memory: 0x10000, io: 0x100 };
const HUNG = "It seems to wait in a HALT with interrupts off, which never ends.";

function refuse(problem: string): never {
  throw new RetroError("bad-breakpoint", "caller", problem);
}

/** A Z80 in an MSX, with a program's symbols. */
export class MsxPlatform implements Platform<Msx> {
  readonly pausesToStep = true;

  constructor(
    private readonly view: MsxView,
    private readonly symbols: SymbolTable,
  ) {}

  program(): Promise<string> {
    return this.view.program();
  }

  identify(): Promise<string> {
    return this.view.identify();
  }

  pc({ registers, slot, segment }: MsxCpu): MsxAddress {
    return { space: "memory", at: registers.get("pc"), slot, segment };
  }

  async parseAddress(input: AddressInput): Promise<MsxAddress> {
    return { space: "memory", at: parseAddress(input, this.symbols) };
  }

  describe(address: MsxAddress, cpu: MsxCpu): MsxPlace {
    return placeOf(address, (at) => this.symbols.describe(at, cpu));
  }

  locate({ space, at }: MsxAddress): Location {
    return { module: space, offset: at };
  }

  async parseSite(request: BreakpointRequest<Msx>): Promise<Site<Msx>> {
    const { address: given, kind = "execute", length = 1, segment } = request;
    if (given === undefined) throw badArgument("A breakpoint needs an address.");
    const space = kind.startsWith("io") ? "io" : "memory";
    const at = space === "io" ? parseNumber(given, "port", 0xff) : parseAddress(given, this.symbols);
    const slot = request.slot === undefined ? undefined : parseSlot(request.slot);
    if (at + length > SIZES[space]) refuse(`A length of ${length} goes past the last address.`);
    if (space === "io" && (slot || segment !== undefined)) refuse("Ports are in no slot or segment.");
    if (slot) await this.view.checkSlot(slot);
    const address: MsxAddress = { space, at, slot, segment };
    return { kind, address, place: placeOf(address, () => this.symbols.nameAt(at)), lasting: given };
  }

  compile(expression: string, kind: PointKind): Compiled {
    return this.view.compile(expression, kind);
  }

  async report(status: Status<Msx>): Promise<{ cpu: MsxCpu; details: MsxDetails; note: string | undefined }> {
    const { cpu, code, isBehindHalt, time, progress } = await this.view.look();
    const { registers } = cpu;
    const next = listCode(code, registers.get("pc"), SHOWN_INSTRUCTIONS, { ...cpu, symbols: this.symbols });
    const isRunning = status.state === "running";
    // At any other stop the CPU has just arrived, so the byte before it is no HALT that it waits in.
    const atAnyTime = isRunning || status.reason === "pause" || status.reason === "frames";
    return {
      cpu,
      details: { ...(isRunning && progress), ...registers.describe(), next, time },
      note: atAnyTime && isBehindHalt && registers.get("iff1") === 0 ? HUNG : undefined,
    };
  }

  async readStack(cpu: MsxCpu, address: MsxAddress | undefined, count: number): Promise<StackEntry[]> {
    const start = address?.at ?? cpu.registers.get("sp");
    const words = Math.min(count, (SIZES.memory - start) >> 1);
    const bytes = await this.view.machine.read("ram", start, 2 * words);
    return Array.from({ length: words }, (_, index) => ({
      address: hex(start + 2 * index, 4),
      value: hex(bytes.readUInt16LE(2 * index), 4),
    }));
  }

  async unwind(cpu: MsxCpu): Promise<Frame<Msx>[]> {
    return [{ address: this.pc(cpu) }];
  }
}

function placeOf(
  { space, at, slot, segment }: MsxAddress,
  nameOf: (at: number) => string | undefined,
): MsxPlace {
  if (space === "io") return { address: hex(at, 2) };
  return { address: hex(at, 4), symbol: nameOf(at), slot: slot && formatSlot(slot), segment };
}
