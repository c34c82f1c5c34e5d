import { type Routine, Routines } from "@retro/z80";
import type { MemoryImage } from "./memory-image.js";
import {
  ADDRESS_SPACE,
  hasBanks,
  inCartridgePages,
  isSameBank,
  type MemoryMap,
  pageOf,
  windowOf,
} from "./memory-map.js";
import type { MsxAddress } from "./model.js";

const CALL_BYTES = 3;
/** How many bytes of data a call may have behind it: a far address, as SDCC writes it. */
const MAX_INLINE_BYTES = 4;
const CALLF = 0x30;
/** CALLF is followed by a slot and an address. */
const INLINE_DATA = new Map([[CALLF, 3]]);
const MAX_DROPPED_BYTES = 16;
const FIRST_MAPPER_PORT = 0xfc;
/** It holds the stack, so it is not switched. */
const STACK_PAGE = 3;

/** A place in the code, with the slots and banks that are selected while it runs. */
export interface Spot {
  address: MsxAddress;
  view: MemoryMap;
}

/** Its address is the one that it returns to. */
export interface Call extends Spot {
  kind: "call" | "rst";
  target: number;
  /** Bytes between the instruction and that address, which the callee would have to take as data. */
  skipped: number;
}

export const memory = (at: number): MsxAddress => ({ space: "memory", at: at & (ADDRESS_SPACE - 1) });
const isCall = (opcode: number): boolean => opcode === 0xcd || (opcode & 0xc7) === 0xc4;
/** Filler is RST 38h, which nobody calls. */
const isRestart = (opcode: number): boolean => (opcode & 0xc7) === 0xc7 && opcode !== 0xff;

/** The code in every slot and bank. */
export class BankedCode {
  readonly #bySelection = new Map<string, Routines>();
  readonly #byView = new WeakMap<MemoryMap, Routines>();
  readonly #calls = new WeakMap<MemoryMap, Map<number, Call[]>>();

  constructor(private readonly image: MemoryImage) {}

  in(view: MemoryMap): Routines {
    const known = this.#byView.get(view);
    if (known) return known;
    const key = JSON.stringify([view.selected, view.devices.map(({ segments }) => segments)]);
    const routines =
      this.#bySelection.get(key) ??
      new Routines((at, length) => this.image.read(view, at, length), INLINE_DATA);
    this.#bySelection.set(key, routines);
    this.#byView.set(view, routines);
    return routines;
  }

  /** All that the CPU could see at an address, the selected one first. */
  banksAt(at: number, view: MemoryMap): MsxAddress[] {
    const selected = view.resolve(memory(at));
    if (pageOf(at) === STACK_PAGE) return [selected];
    const all = view.devices
      .filter(({ pages }) => pages.includes(pageOf(at)))
      .flatMap((device): MsxAddress[] => {
        const inSlot = { ...memory(at), slot: device.slot };
        if (!hasBanks(device) || (device.kind !== "mapper" && !inCartridgePages(at)))
          return [view.resolve(inSlot)];
        return Array.from({ length: device.bytes / device.bankBytes }, (_, segment) => ({
          ...inSlot,
          segment,
        }));
      });
    return [selected, ...all.filter((other) => !isSameBank(other, selected))];
  }

  /** The calls, in any bank, that may return to `at`. */
  callsBefore(at: number, view: MemoryMap): Call[] {
    const known = this.#calls.get(view) ?? new Map<number, Call[]>();
    const calls = known.get(at) ?? this.#findCalls(at, view);
    this.#calls.set(view, known.set(at, calls));
    return calls;
  }

  /** In an epilogue that has popped the return address: its register, and the bytes that are still to be dropped. */
  epilogueAt({ address, view }: Spot): { register: string; bytes: number } | undefined {
    const popped = new Set<string>();
    for (let [at, bytes] = [address.at, 0]; bytes < MAX_DROPPED_BYTES; at++) {
      const text = this.in(view).instructionAt(memory(at).at)?.text ?? "";
      const [, register] = /^jp \((\w+)\)$/.exec(text) ?? [];
      if (register) return popped.has(`pop ${register}`) ? undefined : { register, bytes };
      if (!/^(?:inc sp|pop (?:af|bc|de|hl))$/.test(text)) break;
      popped.add(text);
      bytes += text === "inc sp" ? 1 : 2;
    }
    return undefined;
  }

  #findCalls(at: number, view: MemoryMap): Call[] {
    const room = CALL_BYTES + MAX_INLINE_BYTES;
    if (at < room) return [];
    return this.banksAt(at - 1, view).flatMap((bank) => {
      const code =
        windowOf(at - room) === windowOf(at - 1)
          ? this.image.inBank({ ...bank, at: at - room }, room)
          : this.image.read(view.showing(bank), at - room, room);
      const calls: Omit<Call, keyof Spot>[] = [];
      for (let skipped = 0; skipped <= MAX_INLINE_BYTES; skipped++) {
        const last = room - skipped - 1;
        if (isCall(code.readUInt8(last - 2)))
          calls.push({ kind: "call", target: code.readUInt16LE(last - 1), skipped });
        if (isRestart(code.readUInt8(last)))
          calls.push({ kind: "rst", target: code.readUInt8(last) & 0x38, skipped });
      }
      if (calls.length === 0) return [];
      const own = view.showing(bank);
      return calls.map((call) => ({ ...call, address: own.resolve(memory(at)), view: own }));
    });
  }

  /** As in `ld hl,back; push hl; jp (hl)`, with `back` behind the jump. */
  followsJump({ address, view }: Spot): boolean {
    return [1, 2, 3].some((length) => {
      const jump = this.in(view).instructionAt(memory(address.at - length).at);
      return jump?.bytes.length === length && (jump.flow === "jump" || jump.flow === "return");
    });
  }

  neverReturns(entry: MsxAddress, view: MemoryMap): boolean {
    return !this.in(view).from(entry.at).ends;
  }

  /** Whether a routine, or one that it calls, writes where mappers have their registers. */
  switchesBanks(entry: MsxAddress | undefined, view: MemoryMap): boolean {
    if (!entry) return false;
    const routines = this.in(view);
    const writes = ({ stores, ports }: Routine): boolean =>
      [...ports].some((port) => port >= FIRST_MAPPER_PORT) ||
      [...stores].some((at) => inCartridgePages(at) && !view.isRam(memory(at)));
    const routine = routines.from(entry.at);
    return writes(routine) || [...routine.callees].some((callee) => writes(routines.from(callee)));
  }
}
