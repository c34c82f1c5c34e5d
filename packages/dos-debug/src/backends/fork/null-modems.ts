import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { RetroError } from "@retro/core";
import type { SerialPorts, SerialStatus } from "../backend.js";
import { portOf } from "../connection.js";

const MAX_WAITING_BYTES = 16 * 1024 * 1024;

/** One cable. The emulator dials it while it starts, and then nothing listens any more. */
class Cable {
  readonly server: Server = createServer({ noDelay: true }, (socket) => this.#plug(socket));
  socket: Socket | undefined;
  received: Buffer[] = [];
  unread = 0;
  dropped = 0;

  #plug(socket: Socket): void {
    this.socket = socket;
    this.server.close();
    // The emulator's end is noticed on its debug port.
    socket.on("error", () => {});
    socket.on("data", (data) => {
      const kept = data.subarray(0, MAX_WAITING_BYTES - this.unread);
      if (kept.length > 0) this.received.push(kept);
      this.unread += kept.length;
      this.dropped += data.length - kept.length;
    });
  }
}

/** COM1 and COM2 of DOSBox-X, as null modems to loopback. */
export class NullModems implements SerialPorts {
  readonly ports = [1, 2];
  readonly caveat =
    "DOSBox-X has the bytes, but does not tell when the program takes them. It drops what is left unread for 10 s of running.";
  readonly #cables = this.ports.map(() => new Cable());

  /** Returns each cable's TCP port. */
  listen(): Promise<number[]> {
    return Promise.all(
      this.#cables.map(async ({ server }) => {
        await once(server.listen(0, "127.0.0.1"), "listening");
        return portOf(server);
      }),
    );
  }

  close(): void {
    for (const { server, socket } of this.#cables) {
      server.close();
      socket?.destroy();
    }
  }

  async send(port: number, data: Buffer): Promise<void> {
    const { socket } = this.#cable(port);
    if (!socket.writable) throw new RetroError("disconnected", "peer", `DOSBox-X has closed COM${port}.`);
    if (socket.writableLength + data.length > MAX_WAITING_BYTES)
      throw new RetroError(
        "too-large",
        "caller",
        "At most 16 MB can wait to be sent. Let the program take some first.",
      );
    socket.write(data);
  }

  async read(port: number, limit: number): Promise<Buffer> {
    const { cable } = this.#cable(port);
    const all = Buffer.concat(cable.received);
    const rest = all.subarray(limit);
    cable.received = [rest];
    cable.unread = rest.length;
    return all.subarray(0, limit);
  }

  /** What each port has received and not handed over. */
  get unread(): Buffer[] {
    return this.#cables.map(({ received }) => Buffer.concat(received));
  }

  set unread(ports: Buffer[]) {
    for (const [index, cable] of this.#cables.entries()) {
      cable.received = ports.slice(index, index + 1);
      cable.unread = ports[index]?.length ?? 0;
    }
  }

  async status(port: number): Promise<SerialStatus> {
    const { cable, socket } = this.#cable(port);
    return { unsent: socket.writableLength, unread: cable.unread, dropped: cable.dropped };
  }

  #cable(port: number): { cable: Cable; socket: Socket } {
    const cable = this.#cables[port - 1];
    if (cable?.socket) return { cable, socket: cable.socket };
    throw new RetroError(
      "unsupported",
      "host",
      `DOSBox-X did not connect COM${port}. Build it with SDL_net, or launch with the embedded back end.`,
    );
  }
}
