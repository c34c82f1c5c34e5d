// Gives time to functions where only an address inside them is known: in samples, and in the routine that was
// running when a recording began.

import { Routines } from "@retro/z80";
import { CallChains } from "./call-chain.js";
import type { MemoryImage } from "./memory-image.js";
import { isSameBank } from "./memory-map.js";
import type { MsxAddress } from "./model.js";
import { SymbolTable } from "./symbols.js";

export interface FunctionTime {
  /** With its slot and segment. */
  address: MsxAddress;
  time: number;
  calls: number;
}

export interface TimeSpent extends FunctionTime {
  /** None if `address` is a function's entry. Otherwise it is inside one, and the stack began so there. */
  stacks: Buffer[];
}

const LONGEST_FUNCTION = 0x1000;
/** Code that no call explains is one function while its pieces lie this close. */
const WIDEST_GAP = 0x40;

const keyOf = ({ slot, segment, at }: MsxAddress): string => JSON.stringify([slot, segment, at]);

export function timeByFunction(
  spent: readonly TimeSpent[],
  image: MemoryImage,
  symbols: SymbolTable,
): FunctionTime[] {
  // Without labels only the stack speaks, and no inner label can pass for an entry.
  const chains = new CallChains(image, new SymbolTable());
  const places = spent
    .map(({ address, stacks, ...counts }) => ({
      ...counts,
      address: image.map.resolve(address),
      callees: (stacks.length > 0
        ? stacks.flatMap((stack) => chains.routineOf(address, stack) ?? [])
        : [address]
      ).map((callee) => image.map.resolve(callee)),
    }))
    .sort((first, second) => first.address.at - second.address.at);
  const called = [
    ...new Map(places.flatMap(({ callees }) => callees.map((each) => [keyOf(each), each]))).values(),
  ];
  const compiled = symbols.cFunctions(image.map);
  const uncalled = new UncalledCode(image, symbols);

  const entryOf = (address: MsxAddress, callee: MsxAddress | undefined): MsxAddress => {
    // In assembly, a name like a C function's may as well be a loop's.
    const isC = !callee || nearestBelow(callee, compiled) === callee.at;
    const at = Math.max(nearestBelow(address, called), isC ? nearestBelow(address, compiled) : -1);
    if (!callee) return { ...address, at: uncalled.entryOf(address, at) };
    // The callee may have jumped on to another function.
    return at < 0 ? callee : { ...address, at };
  };

  const functions = new Map<string, FunctionTime>();
  for (const { address, time, calls, callees } of places) {
    const entry = entryOf(address, callees[0]);
    const sum = functions.get(keyOf(entry)) ?? { address: entry, calls: 0, time: 0 };
    functions.set(keyOf(entry), { ...sum, calls: sum.calls + calls, time: sum.time + time });
  }
  return [...functions.values()].filter(({ address }) => !image.map.isSystem(address));
}

/** The last of `entries` at or a little below an address in its bank, or -1. One without a slot is in any. */
function nearestBelow(address: MsxAddress, entries: readonly MsxAddress[]): number {
  const isNear = ({ at }: MsxAddress): boolean => at <= address.at && address.at - at < LONGEST_FUNCTION;
  const near = entries.filter((entry) => isNear(entry) && (!entry.slot || isSameBank(entry, address)));
  return Math.max(-1, ...near.map(({ at }) => at));
}

/** A main loop, or a function whose return address lies too deep in the stack. Ask in the order of addresses. */
class UncalledCode {
  /** By bank, the latest such function and how far it has been seen to go. */
  readonly #latest = new Map<string, { entry: number; end: number }>();
  readonly #routines = new Map<string, Routines>();

  constructor(
    private readonly image: MemoryImage,
    private readonly symbols: SymbolTable,
  ) {}

  /** `below` is the nearest entry of a known function, or -1. */
  entryOf(address: MsxAddress, below: number): number {
    const bank = keyOf({ ...address, at: 0 });
    const view = this.image.map.showing(address);
    const routines =
      this.#routines.get(bank) ?? new Routines((at, length) => this.image.read(view, at, length));
    this.#routines.set(bank, routines);
    const labelled = (at: number): number =>
      at - (this.symbols.nearest({ ...address, at }, view, LONGEST_FUNCTION)?.offset ?? 0);
    if (below >= 0 && (labelled(address.at) === below || routines.from(below).depths.has(address.at)))
      return below;

    const latest = this.#latest.get(bank);
    const goesOn = latest && address.at - latest.end <= WIDEST_GAP && latest.entry > below;
    const entry = goesOn ? latest.entry : labelled(topOfLoop(routines, address.at, below));
    this.#latest.set(bank, { entry, end: address.at });
    return entry;
  }
}

/** The first of the instructions just before `at` that it leads back to, above `floor`. */
function topOfLoop(routines: Routines, at: number, floor: number): number {
  const earlier = [...routines.from(at).depths.keys()].filter((each) => each < at && each > floor);
  return earlier.sort((a, b) => b - a).reduce((top, each) => (top - each <= WIDEST_GAP ? each : top), at);
}
