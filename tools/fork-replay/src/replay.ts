import { readFileSync, writeFileSync } from "node:fs";
import type { Duplex } from "node:stream";
import { deflateSync, inflateSync } from "node:zlib";
import { RspStub } from "@retro/gdb-rsp";
import type { Order } from "./order.js";
import { type Line, readRecording } from "./recording.js";
import { operandsOf, pcOf, Snapshot } from "./snapshot.js";
import { commandOf, type Departure, type Stop, Stops } from "./stops.js";

const STOPPED = "S05";
/** These have the answers to qSupported and qAttached, which not every recording asks for. */
const GREETED_IN = ["1-entry-and-registers", "4-interrupt-detach-exit"];
/** The random mark that the debugger puts in a state. */
const isMark = (address: number): boolean => address >= 0x4fa && address < 0x500;

export interface ReplayOptions extends Pick<Order, "ignores"> {
  /** The index of the stop to begin at. */
  from?: number;
  /** Told when the client does what the recording has no answer to. */
  onStray(problem: string): void;
}

/**
 * Plays the fork's part. While halted, the client may read and write as it likes. To get to the next
 * recorded stop, it must let the machine go as the recorded client did.
 */
export class Replay {
  readonly machine = new Snapshot();
  readonly #stops: Stop[];
  readonly #answers: Map<string, string>;
  readonly #monitor: Line[];
  #at = -1;
  #commands: string[] = [];
  #running = false;
  #hasUsedState = false;

  constructor(
    name: string,
    private readonly options: ReplayOptions,
  ) {
    const lines = readRecording(name);
    const { stops, answers } = new Stops(lines);
    this.#stops = stops;
    this.#answers = new Map([
      ...GREETED_IN.flatMap((other) => [...new Stops(readRecording(other)).answers]),
      ...answers,
    ]);
    this.#monitor = lines.filter(({ ch }) => ch === "qmp");
    while (this.#at < (options.from ?? 0)) this.#arrive();
  }

  serveGdb(stream: Duplex): void {
    const stub = new RspStub({
      send: (bytes) => stream.write(bytes),
      onPacket: (packet) => this.#answer(packet),
      onInterrupt: () => stub.reply(this.#halt()),
    });
    stream.on("data", (bytes: Buffer) => stub.receive(bytes)).on("error", () => {});
  }

  /** Each command gets the bytes that followed the next recorded one of its name. */
  serveQmp(stream: Duplex): void {
    const sendFrom = (index: number): void => {
      for (const line of this.#monitor.slice(index)) {
        if (line.dir === ">") break;
        stream.write(line.data, "latin1");
      }
    };
    sendFrom(0);
    let next = 0;
    stream.on("error", () => {});
    stream.on("data", (bytes: Buffer) => {
      const command = commandOf(`${bytes}`);
      const found = this.#monitor.findIndex(({ data }, at) => at >= next && commandOf(data) === command);
      if (found < 0) return this.options.onStray(`The recording has no further ${command}.`);
      this.#commands.push(command);
      if (command === "savestate" || command === "loadstate") this.#useState(command, `${bytes}`);
      next = found + 1;
      sendFrom(next);
    });
  }

  #answer(packet: string): string | undefined {
    const { address, length } = operandsOf(packet);
    if (this.machine.follow(packet)) return "OK";
    if (packet === "g") return this.machine.registers;
    if (packet.startsWith("m")) return this.machine.memory.toString("hex", address, address + length);
    if (packet === "?") return this.#halt();
    if (packet === "c" || packet === "s") return this.#resume(packet);
    const answer = this.#answers.get(packet);
    if (answer === undefined) this.options.onStray(`The recording has no answer to ${packet}.`);
    return answer;
  }

  #resume(packet: string): string | undefined {
    const departure = this.#stops[this.#at]?.departure;
    const problem = departure ? this.#difference(packet, departure) : "the recording ends";
    if (problem) this.options.onStray(`At stop ${this.#at}, ${problem}.`);
    this.#running = !problem;
    return problem || departure?.halted ? undefined : this.#halt();
  }

  #difference(packet: string, recorded: Departure): string | undefined {
    const { registers, breakpoints, memory } = this.machine;
    const next = this.#stops[this.#at + 1]?.registers;
    const hit = next && packet === "c" && recorded.breakpoints.has(pcOf(next)) ? pcOf(next) : undefined;
    const extra = [...breakpoints].find((address) => !recorded.breakpoints.has(address));
    const unwritten = [...recorded.written].find(([at, byte]) => memory[at] !== byte && !isMark(at));
    const unsent = recorded.commands.find((command) => !this.#commands.includes(command));
    if (packet !== recorded.packet) return `${packet} came instead of ${recorded.packet}`;
    if (registers !== recorded.registers) return `the registers are ${registers}, not ${recorded.registers}`;
    if (hit !== undefined && !breakpoints.has(hit)) return `the breakpoint at ${hit.toString(16)} is missing`;
    if (extra !== undefined) return `the breakpoint at ${extra.toString(16)} is new`;
    if (unwritten) return `the byte at ${unwritten[0].toString(16)} differs`;
    return unsent && `${unsent} is missing`;
  }

  #halt(): string {
    if (this.#running) this.#arrive();
    return STOPPED;
  }

  #arrive(): void {
    const stop = this.#stops[++this.#at];
    this.machine.registers = stop?.registers ?? this.machine.registers;
    if (!this.#hasUsedState)
      for (const [address, byte] of stop?.read ?? []) this.machine.memory[address] = byte;
    this.#running = this.#hasUsedState = false;
    this.#commands = [];
  }

  /** The fork's own file is full of its code, so the memory that is known here takes its place. */
  #useState(command: "savestate" | "loadstate", message: string): void {
    const file: string = JSON.parse(message).arguments.file;
    this.#hasUsedState = true;
    if (command === this.options.ignores) return;
    if (command === "savestate") writeFileSync(file, deflateSync(this.machine.memory));
    else inflateSync(readFileSync(file)).copy(this.machine.memory);
  }
}
