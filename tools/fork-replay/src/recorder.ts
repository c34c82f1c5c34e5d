import { appendFileSync, writeFileSync } from "node:fs";
import type { Duplex } from "node:stream";
import { SerialQueue } from "@retro/core";
import { encodePacket, PacketDecoder } from "@retro/gdb-rsp";
import { decodeRegisters } from "@retro/x86";
import { type Line, pathOf } from "./recording.js";
import { operandsOf } from "./snapshot.js";

const VIDEO_MEMORY = 0xa_0000;
const STACK_BYTES = 0x20;
/** A PSP and a small program. */
const PROGRAM_BYTES = 0x200;
/** Only a state's digest reads so much at once, and that takes in the fork's DOS. */
const BULK_BYTES = 0x1000;

/** Stands between a client and the real fork. It reads around each stop, for the sake of later clients. */
export class Recorder {
  readonly #path: string;
  /** The latest reply to each read. One that has not changed is left out. */
  readonly #seen = new Map<string, string>();

  constructor(name: string) {
    this.#path = pathOf(name);
    writeFileSync(this.#path, "");
  }

  relayQmp(client: Duplex, fork: Duplex): void {
    client.on("data", (bytes: Buffer) => this.#log({ ch: "qmp", dir: ">", data: `${bytes}` })).pipe(fork);
    fork.on("data", (bytes: Buffer) => this.#log({ ch: "qmp", dir: "<", data: `${bytes}` })).pipe(client);
  }

  relayGdb(client: Duplex, fork: Duplex): void {
    const queue = new SerialQueue();
    const forkPackets = new PacketDecoder();
    let awaiting: ((reply: string) => void) | undefined;
    let isNewStop = false;
    const ask = async (packet: string): Promise<string> => {
      const reply = await new Promise<string>((resolve) => {
        awaiting = resolve;
        fork.write(encodePacket(packet));
      });
      this.#logExchange(packet, reply);
      return reply;
    };
    const pass = async (packet: string): Promise<void> => {
      const reply = await ask(packet);
      if (packet === "g" && isNewStop) {
        isNewStop = false;
        for (const read of readsAround(reply)) await ask(read);
      }
      client.write(encodePacket(reply));
    };
    fork.on("data", (bytes: Buffer) => {
      for (const event of forkPackets.push(bytes)) {
        if (event.type === "ack") client.write("+");
        if (event.type !== "packet") continue;
        if (event.payload !== "S05") awaiting?.(event.payload);
        else {
          isNewStop = true;
          this.#logPacket("<", event.payload);
          client.write(encodePacket(event.payload));
        }
      }
    });
    const clientPackets = new PacketDecoder();
    client.on("data", (bytes: Buffer) => {
      const packets = clientPackets
        .push(bytes)
        .flatMap((event) => (event.type === "packet" ? event.payload : []));
      void queue.run(async () => {
        // `c` and `?` must stay in one write.
        fork.cork();
        for (const packet of packets.filter(isAnsweredByStop)) {
          this.#logPacket(">", packet);
          fork.write(encodePacket(packet));
        }
        fork.uncork();
        for (const packet of packets) if (!isAnsweredByStop(packet)) await pass(packet);
      });
    });
  }

  #logExchange(packet: string, reply: string): void {
    if (packet.startsWith("m")) {
      if (operandsOf(packet).length >= BULK_BYTES || this.#seen.get(packet) === reply) return;
      this.#seen.set(packet, reply);
    }
    this.#logPacket(">", packet);
    this.#logPacket("<", reply);
  }

  #logPacket(dir: Line["dir"], payload: string): void {
    this.#log({ ch: "gdb", dir, data: encodePacket(payload).toString("latin1") });
  }

  #log(line: Line): void {
    appendFileSync(this.#path, `${JSON.stringify(line)}\n`);
  }
}

const isAnsweredByStop = (packet: string): boolean => ["c", "s", "?"].includes(packet);

/** The vectors, the BIOS's data, the stack and the program, if it is one that runs. */
function readsAround(registers: string): string[] {
  const { cs, ss, esp } = decodeRegisters(Buffer.from(registers, "hex"));
  if (cs === 0 || cs * 16 >= VIDEO_MEMORY) return [];
  const areas = [
    [0, 0x400],
    [0x400, 0x100],
    [ss * 16 + (esp & 0xffff), STACK_BYTES],
    [cs * 16, PROGRAM_BYTES],
  ];
  return areas.map((area) => `m${area.map((value) => value.toString(16))}`);
}
