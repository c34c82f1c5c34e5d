import type { Duplex } from "node:stream";
import { badArgument, type WaitOptions } from "@retro/core";
import { Conversation, type HaltMethod } from "./conversation.js";
import { excerpt, RspError, unexpectedReply } from "./errors.js";
import { type Features, shakeHands } from "./handshake.js";
import { MAX_PACKET_SIZE } from "./packet.js";
import type { StopReply } from "./stop-reply.js";

/** 0 software breakpoint, 1 hardware breakpoint, 2 write, 3 read and 4 access watchpoint. */
export type PointType = 0 | 1 | 2 | 3 | 4;

/** For a stub that states none. */
const DEFAULT_PACKET_SIZE = 256;
/** Some stubs count `$`, `#` and the checksum against their PacketSize. */
const FRAME_LENGTH = 4;

/** The debugger's end of one connection. Payloads are latin1 strings. */
export class RspClient {
  /** From `qSupported`: the text after `=`, or whether the name ended in `+`. */
  readonly features: ReadonlyMap<string, string | boolean>;
  readonly packetSize: number;
  /** Resolves, to the reason, when the connection ends. */
  readonly closed: Promise<RspError>;
  readonly #conversation: Conversation;

  private constructor(conversation: Conversation, features: Features) {
    this.#conversation = conversation;
    this.features = features;
    this.closed = conversation.link.closed;
    const stated = features.get("PacketSize");
    const size = typeof stated === "string" ? Number.parseInt(stated, 16) : 0;
    this.packetSize = size > 0 ? Math.min(size, MAX_PACKET_SIZE) : DEFAULT_PACKET_SIZE;
  }

  /** Takes over `stream`, and destroys it if the handshake fails. */
  static async connect(stream: Duplex, options?: WaitOptions): Promise<RspClient> {
    const conversation = new Conversation(stream);
    try {
      return new RspClient(conversation, await shakeHands(stream, conversation, options));
    } catch (error) {
      conversation.link.close("The handshake failed.");
      throw error;
    }
  }

  supports(name: string): boolean {
    return (this.features.get(name) ?? false) !== false;
  }

  /** The raw reply, be it empty or `Exx`. Packets that a stop answers need `resume` or `halt`. */
  request(payload: string, options?: WaitOptions): Promise<string> {
    return this.#conversation.request(payload, options);
  }

  /** Sends a packet whose reply must be `OK`. */
  async command(payload: string, options?: WaitOptions): Promise<void> {
    const reply = await this.request(payload, options);
    if (reply !== "OK") throw unexpectedReply(payload, reply, "OK");
  }

  readRegisters(options?: WaitOptions): Promise<Buffer> {
    return this.#requestBytes("g", options);
  }

  writeRegisters(registers: Uint8Array, options?: WaitOptions): Promise<void> {
    return this.command(`G${Buffer.from(registers).toString("hex")}`, options);
  }

  /** Returns exactly `length` bytes or throws. The deadline applies to each packet. */
  async readMemory(address: number, length: number, options?: WaitOptions): Promise<Buffer> {
    checkWhole({ address, length });
    const chunks: Buffer[] = [];
    for (let done = 0; done < length; ) {
      const wanted = Math.min(length - done, Math.max(1, this.packetSize >> 1));
      const payload = `m${hexPair(address + done, wanted)}`;
      const chunk = await this.#requestBytes(payload, options);
      if (chunk.length > wanted) {
        throw new RspError(
          "bad-reply",
          `The GDB stub answered ${excerpt(payload)} with ${chunk.length} bytes.`,
        );
      }
      chunks.push(chunk);
      done += chunk.length;
    }
    return Buffer.concat(chunks);
  }

  /** The deadline applies to each packet. After a failure, the earlier packets stay written. */
  async writeMemory(address: number, bytes: Uint8Array, options?: WaitOptions): Promise<void> {
    checkWhole({ address });
    const data = Buffer.from(bytes);
    const longestHeader = `M${hexPair(address + data.length, data.length)}:`;
    const step = Math.max(1, (this.packetSize - FRAME_LENGTH - longestHeader.length) >> 1);
    for (let done = 0; done < data.length; done += step) {
      const chunk = data.subarray(done, done + step);
      await this.command(`M${hexPair(address + done, chunk.length)}:${chunk.toString("hex")}`, options);
    }
  }

  /** `kind` is the length of the breakpoint instruction, or of the watched range. */
  async insertPoint(type: PointType, address: number, kind: number, options?: WaitOptions): Promise<void> {
    checkWhole({ address, kind });
    await this.command(`Z${type},${hexPair(address, kind)}`, options);
  }

  async removePoint(type: PointType, address: number, kind: number, options?: WaitOptions): Promise<void> {
    checkWhole({ address, kind });
    await this.command(`z${type},${hexPair(address, kind)}`, options);
  }

  /**
   * Sends a resuming packet and resolves at the next stop. Requests may be sent meanwhile, and halt QEMU.
   * A timeout or cancellation leaves the target running.
   */
  resume(payload = "c", options?: WaitOptions): Promise<StopReply> {
    return this.#conversation.resume(payload, options);
  }

  /** The latest stop that nobody has claimed since the last resume or halt, or else the next one. */
  nextStop(options?: WaitOptions): Promise<StopReply> {
    return this.#conversation.nextStop(options);
  }

  /** Sends 0x03 (`break`) or `?` (`query`). A pending `resume` resolves with the same stop. */
  halt(method: HaltMethod = "break", options?: WaitOptions): Promise<StopReply> {
    return this.#conversation.halt(method, options);
  }

  /** Sends `c` and `?` in one write, which makes DOSBox-X run exactly one slice. */
  resumeAndHalt(options?: WaitOptions): Promise<StopReply> {
    return this.#conversation.resumeAndHalt(options);
  }

  /** Lets the target run on, and closes the connection once the stub has agreed. */
  async detach(options?: WaitOptions): Promise<void> {
    await this.command("D", options);
    this.close();
  }

  close(): void {
    this.#conversation.link.close("The GDB connection was closed.");
  }

  async #requestBytes(payload: string, options?: WaitOptions): Promise<Buffer> {
    const reply = await this.request(payload, options);
    const bytes = Buffer.from(reply, "hex");
    if (reply === "" || bytes.length * 2 !== reply.length) throw unexpectedReply(payload, reply, "hex bytes");
    return bytes;
  }
}

function hexPair(first: number, second: number): string {
  return `${first.toString(16)},${second.toString(16)}`;
}

/** Malformed hex in a packet kills some emulators. */
function checkWhole(values: Record<string, number>): void {
  for (const [name, value] of Object.entries(values)) {
    if (!Number.isSafeInteger(value) || value < 0) {
      throw badArgument(`The ${name} must be a whole number from 0, not ${value}.`);
    }
  }
}
