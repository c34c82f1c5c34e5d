// Gives time to functions where only an address inside them is known: in samples, and in the routine that was
// running when a recording began.

import { Routines } from "@retro/z80";
import { CallChains } from "./call-chain.js";
import type { MemoryImage } from "./memory-image.js";
import { isSameBank, type MemoryMap } from "./memory-map.js";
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

/** Addresses of which each runs straight on into the next, so that they are in one function. */
interface Stretch {
  first: MsxAddress;
  code: BankCode;
  places: TimeSpent[];
}

const LONGEST_FUNCTION = 0x1000;
/** How far apart the pieces of a loop may lie. */
const WIDEST_GAP = 0x40;
/** Reading a stack is slow, and a few of a stretch are enough. */
const MOST_STACKS = 4;

const keyOf = ({ slot, segment, at }: MsxAddress): string => JSON.stringify([slot, segment, at]);

export function timeByFunction(
  spent: readonly TimeSpent[],
  image: MemoryImage,
  symbols: SymbolTable,
): FunctionTime[] {
  const all = spent.map((each) => ({ ...each, address: image.map.resolve(each.address) }));
  const entered = all.filter(({ stacks }) => stacks.length === 0);
  // Without labels only the stack speaks, and no inner label can pass for an entry.
  const chains = new CallChains(image, new SymbolTable());
  const inside = all.filter(({ stacks }) => stacks.length > 0);
  const stretches = stretchesOf(inside, image, symbols).map((each) => ({
    ...each,
    callee: calleeOf(each, chains, image.map),
  }));
  const called = [
    ...entered.map(({ address }) => address),
    ...stretches.flatMap(({ callee }) => callee ?? []),
  ];
  const compiled = symbols.cFunctions(image.map);

  const functions = new Map<string, FunctionTime>();
  const add = (address: MsxAddress, { calls, time }: FunctionTime): void => {
    const sum = functions.get(keyOf(address)) ?? { calls: 0, time: 0 };
    functions.set(keyOf(address), { address, calls: sum.calls + calls, time: sum.time + time });
  };
  for (const place of entered) add(place.address, place);
  for (const { first, code, places, callee } of stretches) {
    // In assembly, a name like a C function's may as well be a loop's.
    const entries =
      !callee || nearestBelow(callee, compiled) === callee.at ? [...called, ...compiled] : called;
    const entry = callee ?? { ...first, at: code.guessEntry(first.at, nearestBelow(first, entries)) };
    for (const place of places) {
      // A function may jump or run on into another.
      const at = nearestBelow(place.address, entries);
      const holdsEntry = isSameBank(entry, first) && entry.at <= place.address.at && entry.at >= at;
      add(!holdsEntry && code.leads(at, place.address.at) ? { ...first, at } : entry, place);
    }
  }
  return [...functions.values()].filter(({ address }) => !image.map.isSystem(address));
}

/** In the order of their addresses. */
function stretchesOf(places: readonly TimeSpent[], image: MemoryImage, symbols: SymbolTable): Stretch[] {
  const stretches: Stretch[] = [];
  const latest = new Map<string, Stretch>();
  for (const place of places.toSorted((a, b) => a.address.at - b.address.at)) {
    const { address } = place;
    const bank = keyOf({ ...address, at: 0 });
    const last = latest.get(bank);
    if (last?.code.runsInto(last.places.at(-1)?.address.at ?? -1, address.at)) {
      last.places.push(place);
      continue;
    }
    const stretch = {
      first: address,
      code: last?.code ?? new BankCode(address, image, symbols),
      places: [place],
    };
    latest.set(bank, stretch);
    stretches.push(stretch);
  }
  return stretches;
}

function calleeOf({ first, places }: Stretch, chains: CallChains, map: MemoryMap): MsxAddress | undefined {
  const busiestFirst = places.toSorted((a, b) => b.time - a.time);
  const samples = busiestFirst.flatMap(({ address, stacks }) => stacks.map((stack) => ({ address, stack })));
  const callees = samples
    .slice(0, MOST_STACKS)
    .flatMap(({ address, stack }) => chains.routineOf(address, stack) ?? [])
    .map((callee) => map.resolve(callee));
  // Some callers may have come by way of a function that jumps here.
  return (
    callees.find(({ at }) => at === nearestBelow(places.at(-1)?.address ?? first, callees)) ?? callees[0]
  );
}

/** The last of `entries` at or a little below an address in its bank, or -1. One without a slot is in any. */
function nearestBelow(address: MsxAddress, entries: readonly MsxAddress[]): number {
  const isNear = ({ at }: MsxAddress): boolean => at <= address.at && address.at - at < LONGEST_FUNCTION;
  const near = entries.filter((entry) => isNear(entry) && (!entry.slot || isSameBank(entry, address)));
  return Math.max(-1, ...near.map(({ at }) => at));
}

/** The code and the labels that the CPU sees while it runs in one bank. */
class BankCode {
  readonly #view: MemoryMap;
  readonly #routines: Routines;
  #lastGuess = -1;

  constructor(
    private readonly bank: MsxAddress,
    image: MemoryImage,
    private readonly symbols: SymbolTable,
  ) {
    this.#view = image.map.showing(bank);
    this.#routines = new Routines((at, length) => image.read(this.#view, at, length));
  }

  /** By jumps, and not by calls. */
  leads(entry: number, to: number): boolean {
    return entry >= 0 && this.#routines.from(entry).depths.has(to);
  }

  /** Whether no return or jump that is always taken lies between the two. */
  runsInto(from: number, to: number): boolean {
    let at = from;
    while (at < to && to - at < LONGEST_FUNCTION) {
      const instruction = this.#routines.instructionAt(at);
      if (!instruction || (["jump", "return"].includes(instruction.flow) && !instruction.conditional)) break;
      at += instruction.bytes.length;
    }
    return at === to;
  }

  /**
   * For a main loop, a function that is called through a pointer, or one whose return address lies too deep.
   * `known` is the nearest entry below, or -1. Ask in the order of addresses.
   */
  guessEntry(at: number, known: number): number {
    if (this.#labelBelow(at) === known || this.leads(known, at)) return known;
    if (this.#lastGuess > known && this.leads(this.#lastGuess, at)) return this.#lastGuess;
    const { depths, returns } = this.#routines.from(at);
    const earlier = [...depths.keys()].filter((each) => each < at && each > known).sort((a, b) => b - a);
    const topOfLoop = earlier.reduce((top, each) => (top - each <= WIDEST_GAP ? each : top), at);
    let entry = this.#labelBelow(topOfLoop) ?? topOfLoop;
    // What runs into a loop that never ends has only prepared it. What runs into a routine is part of it.
    while (returns.size > 0) {
      const outer = this.#labelBelow(entry - 1);
      if (outer === undefined || !this.runsInto(outer, entry)) break;
      entry = outer;
    }
    this.#lastGuess = entry;
    return entry;
  }

  #labelBelow(at: number): number | undefined {
    const label = this.symbols.nearest({ ...this.bank, at }, this.#view, LONGEST_FUNCTION);
    return label && at - label.offset;
  }
}
