import { badArgument, hex, parseMarkedHex, RetroError, SerialQueue } from "@retro/core";
import { usesAccessed } from "@retro/x86";
import { type Address, type AddressInput, formatAddress, formatImageOffset } from "./address.js";
import type { Backend, BREAKPOINT_KINDS, Halt, Point } from "./backends/backend.js";
import { coversAccess, evaluate, isEvaluationError } from "./conditions.js";
import { type CpuState, pcOf } from "./cpu.js";
import type { Symbols } from "./symbols/symbols.js";
import { splitLog, type Traces } from "./traces.js";

const MAX_BREAKPOINTS = 1000;

export interface BreakpointRequest {
  address?: AddressInput | undefined;
  /** A number, or a string marked as hex. */
  interrupt?: number | string | undefined;
  kind?: (typeof BREAKPOINT_KINDS)[number] | undefined;
  /** Of a watchpoint, in bytes. Default: 1. */
  length?: number | undefined;
  condition?: string | undefined;
  /** Expressions to record at each hit, in place of stopping. */
  log?: string | readonly string[] | undefined;
}

export interface BreakpointInfo {
  id: number;
  kind: Point["kind"];
  address?: string | undefined;
  image?: string | undefined;
  symbol?: string | undefined;
  interrupt?: string | undefined;
  length?: number | undefined;
  condition?: string | undefined;
  log?: readonly string[] | undefined;
  /** How often it has stopped the CPU, or logged. */
  hits: number;
}

interface Breakpoint {
  point: Point;
  info: BreakpointInfo;
  /** The moments at which it has stopped the CPU. */
  stops: number[];
}

/** The user's breakpoints and watchpoints, kept in step with the back end's. */
export class Breakpoints {
  #all: Breakpoint[] = [];
  #until: Point | undefined;
  #nextId = 1;
  /** A running CPU can stop at a new point before the back end has confirmed it. */
  readonly #changes = new SerialQueue();

  constructor(
    private readonly backend: Backend,
    private readonly resolve: (address: AddressInput) => Promise<Address>,
    private readonly symbols: Symbols,
    private readonly traces: Traces,
  ) {}

  get points(): Point[] {
    return this.#all.map(({ point }) => point);
  }

  /** The linear address that `setUntil` set. */
  get until(): number | undefined {
    return this.#until?.address;
  }

  /** Without an id, all of them. */
  list(id?: number): Promise<BreakpointInfo[]> {
    return Promise.all(
      this.#select(id).map(async ({ info, stops }) => ({
        ...info,
        hits: info.log ? await this.traces.hits(info.id) : stops.length,
      })),
    );
  }

  async set(request: BreakpointRequest): Promise<BreakpointInfo> {
    const { address, interrupt, kind = "execute", length } = request;
    const written = request.condition?.trim() || undefined;
    const condition = written && this.symbols.replaceIn(written);
    const columns = request.log === undefined ? undefined : splitLog(request.log);
    const log = columns && {
      trace: this.#nextId,
      expressions: columns.map((column) => this.symbols.replaceIn(column)),
    };
    if (log) this.traces.requireSupport();
    // Other emulators report where a watchpoint starts, whichever of its bytes was touched.
    const knowsAccess = kind !== "execute" && this.backend.name === "embedded";
    if (!knowsAccess && [condition ?? "", ...(log?.expressions ?? [])].some(usesAccessed))
      throw badArgument('"accessed" needs kind "write" or "read", on the embedded back end.');
    if (this.#all.length >= MAX_BREAKPOINTS)
      throw badArgument(`There are ${MAX_BREAKPOINTS} breakpoints already. Delete some.`);
    if (kind === "execute" && (length ?? 1) !== 1)
      throw badArgument('A length is for watchpoints. Set kind to "write" or "read".');

    const common = { id: this.#nextId, condition: written, log: columns, hits: 0 };
    let added: Breakpoint;
    if (address !== undefined && interrupt === undefined) {
      const place = await this.resolve(address);
      const point = { kind, address: place.linear, length: length ?? 1, condition, log };
      const image = formatImageOffset(place.linear, this.backend.program);
      added = {
        point,
        stops: [],
        info: {
          ...common,
          kind,
          address: formatAddress(place),
          image,
          symbol: this.symbols.describe(place.linear),
          length: kind === "execute" ? undefined : point.length,
        },
      };
    } else if (interrupt !== undefined && address === undefined) {
      if (kind !== "execute")
        throw badArgument(
          "An interrupt breakpoint takes no kind. To watch its vector, give that address instead.",
        );
      const number = parseInterrupt(interrupt);
      const point: Point = { kind: "interrupt", address: number, length: 1, condition, log };
      added = { point, stops: [], info: { ...common, kind: "interrupt", interrupt: `0x${hex(number, 2)}` } };
    } else throw badArgument("Give either an address or an interrupt.");

    await this.#changes.run(() => this.#arm([...this.#all, added], this.#until));
    if (columns) this.traces.add(this.#nextId, columns);
    this.#nextId++;
    return { ...added.info };
  }

  /** Without an id, all of them. Returns the ids that went. */
  async delete(id?: number): Promise<number[]> {
    const gone = this.#select(id);
    const stays = (breakpoint: Breakpoint): boolean => !gone.includes(breakpoint);
    await this.#changes.run(() => this.#arm(this.#all.filter(stays), this.#until));
    return gone.map(({ info }) => info.id);
  }

  /** Sets or clears the one breakpoint that lasts only until the next stop. */
  setUntil(address: AddressInput | undefined): Promise<void> {
    return this.#changes.run(async () => {
      if (address === undefined && !this.#until) return;
      const linear = address === undefined ? undefined : (await this.resolve(address)).linear;
      await this.#arm(
        this.#all,
        linear === undefined ? undefined : { kind: "execute", address: linear, length: 1 },
      );
    });
  }

  /** Counts a hit on each breakpoint that accounts for a stop. `note` tells of a condition that failed. */
  async attribute(halt: Halt, cpu: CpuState): Promise<{ ids: number[]; note?: string | undefined }> {
    const ids: number[] = [];
    let note: string | undefined;
    const accessed = halt.reason === "watchpoint" ? halt.address : undefined;
    const all = await this.#changes.run(async () => this.#all);
    for (const { point, info, stops } of all.filter(
      ({ point }) => !point.log && accountsFor(point, halt, cpu),
    )) {
      try {
        if (point.condition && (await evaluate(this.backend, cpu, point.condition, accessed)) === 0) continue;
      } catch (error) {
        if (!isEvaluationError(error)) throw error;
        note = `The condition of breakpoint ${info.id} could not be evaluated: ${error.message}`;
      }
      stops.push((await this.backend.moment?.()) ?? 0);
      ids.push(info.id);
    }
    return { ids, note };
  }

  /** A state has been loaded, and moments begin anew. */
  keepHits(): void {
    for (const { stops } of this.#all) stops.fill(0);
  }

  /** The machine has gone back to that moment. */
  forgetHitsAfter(moment: number): void {
    for (const breakpoint of this.#all) breakpoint.stops = breakpoint.stops.filter((stop) => stop <= moment);
  }

  #select(id: number | undefined): Breakpoint[] {
    const selected = this.#all.filter(({ info }) => id === undefined || info.id === id);
    if (id === undefined || selected.length > 0) return selected;
    throw new RetroError(
      "not-found",
      "caller",
      `There is no breakpoint ${id}. Call breakpoint_list for the ids.`,
    );
  }

  async #arm(all: Breakpoint[], until: Point | undefined): Promise<void> {
    await this.backend.setPoints([...all.map(({ point }) => point), ...(until ? [until] : [])]);
    this.#all = all;
    this.#until = until;
  }
}

function accountsFor(point: Point, halt: Halt, cpu: CpuState): boolean {
  if (halt.reason === "watchpoint") return coversAccess(point, halt);
  if (halt.reason === "interrupt") return point.kind === "interrupt" && point.address === halt.number;
  return halt.reason === "breakpoint" && point.kind === "execute" && point.address === pcOf(cpu);
}

function parseInterrupt(given: number | string): number {
  const text = String(given).trim();
  // Bare digits could be either base, unless they hold a letter or read the same in both.
  const unambiguous = /^0?\d$|^[0-9a-f]*[a-f][0-9a-f]*$/i.test(text) ? Number.parseInt(text, 16) : undefined;
  const number = typeof given === "number" ? given : (parseMarkedHex(text) ?? unambiguous);
  if (number === undefined)
    throw badArgument(`Interrupt "${text}" could be hex or decimal. Write "0x21" or the number 33.`);
  if (!Number.isInteger(number) || number < 0 || number > 0xff)
    throw badArgument("Interrupts go from 0 to 0xFF.");
  return number;
}
