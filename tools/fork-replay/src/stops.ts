import { PacketDecoder } from "@retro/gdb-rsp";
import type { Line } from "./recording.js";
import { operandsOf, Snapshot } from "./snapshot.js";

/** What the client had set up when it let the machine go. */
export interface Departure {
  packet: string;
  registers: string;
  breakpoints: Set<number>;
  written: Map<number, number>;
  /** The QMP commands that came while it stood. */
  commands: string[];
  /** Whether the run lasted until the client halted it. */
  halted: boolean;
}

/** What the fork showed of a halted machine, before the client changed it. */
export interface Stop {
  registers?: string;
  read: Map<number, number>;
  departure?: Departure;
}

export const commandOf = (message: string): string => /"execute":"([^"]+)"/.exec(message)?.[1] ?? "";

/** Reduces a recording to its stops, so that it no longer matters in what order and pieces they were read. */
export class Stops {
  readonly stops: Stop[] = [];
  /** The replies to the packets that ask nothing about a stop. */
  readonly answers = new Map<string, string>();
  readonly #machine = new Snapshot();
  readonly #asked: string[] = [];
  #written = new Map<number, number>();
  #commands: string[] = [];
  /** Undefined while the machine runs. */
  #stop: Stop | undefined;

  constructor(lines: readonly Line[]) {
    const decoders = { "<": new PacketDecoder(), ">": new PacketDecoder() };
    for (const { ch, dir, data } of lines) {
      if (ch === "qmp") {
        // A state's command comes at once with the run that serves it, on either side of it.
        if (dir === ">" && this.#stop && !commandOf(data).endsWith("state"))
          this.#commands.push(commandOf(data));
        continue;
      }
      for (const event of decoders[dir].push(Buffer.from(data, "latin1"))) {
        if (event.type === "interrupt") this.#sent("?");
        else if (event.type === "packet" && dir === ">") this.#sent(event.payload);
        else if (event.type === "packet") this.#received(event.payload);
      }
    }
  }

  #sent(packet: string): void {
    const last = this.stops.at(-1)?.departure;
    if (packet === "?") {
      if (last) last.halted = true;
    } else if (packet !== "c" && packet !== "s") this.#asked.push(packet);
    else if (this.#stop) {
      this.#stop.departure = {
        packet,
        registers: this.#machine.registers,
        breakpoints: new Set(this.#machine.breakpoints),
        written: this.#written,
        commands: this.#commands,
        halted: false,
      };
      this.#stop = undefined;
    }
  }

  #received(reply: string): void {
    if (reply === "S05") {
      if (!this.#stop) this.#arrive();
      return;
    }
    const packet = this.#asked.shift() ?? "";
    const { address, data } = operandsOf(packet);
    if (this.#machine.follow(packet)) {
      for (const [offset, byte] of Buffer.from(data, "hex").entries())
        this.#written.set(address + offset, byte);
    } else if (packet === "g" || packet === "p8") this.#sawRegisters(packet, reply);
    else if (!packet.startsWith("m")) this.answers.set(packet, reply);
    else
      for (const [offset, byte] of Buffer.from(reply, "hex").entries())
        if (!this.#written.has(address + offset)) this.#stop?.read.set(address + offset, byte);
  }

  #arrive(): void {
    this.#stop = { read: new Map() };
    this.stops.push(this.#stop);
    this.#written = new Map();
    this.#commands = [];
  }

  #sawRegisters(packet: "g" | "p8", reply: string): void {
    if (!this.#stop || this.#stop.registers) return;
    const before = this.#machine.registers;
    this.#machine.registers = packet === "g" ? reply : before.slice(0, 64) + reply + before.slice(72);
    this.#stop.registers = this.#machine.registers;
  }
}
