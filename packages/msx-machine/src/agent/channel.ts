import type { Duplex } from "node:stream";
import {
  badArgument,
  COMMAND_TIMEOUT_MS,
  hasCode,
  messageOf,
  RetroError,
  SerialQueue,
  type WaitOptions,
  withDeadline,
} from "@retro/core";
import {
  AgentClient,
  type AgentRunState,
  connectTcp,
  listenTcp,
  openSerial,
  tcpEndpoint,
} from "@retro/msx-wire";
import type { ProgramSymbols } from "../debug/program-symbols.js";
import type { SymbolTable } from "../debug/symbols.js";
import { formatRange } from "../guest/memory.js";
import type { Settings } from "../guest/settings.js";
import { AgentSession } from "./session.js";

export interface AdoptOptions extends WaitOptions {
  /** Where the stream leads, for the status. */
  description: string;
  benchId?: string | undefined;
  /** Default: MSX_AI_AGENT_KEY. */
  key?: string | undefined;
  bytesPerSecond?: number | undefined;
}

export interface ConnectOptions extends Pick<AdoptOptions, "signal" | "timeoutMs" | "key"> {
  host?: string | undefined;
  port?: number | undefined;
  /** A serial port, instead of a host. */
  device?: string | undefined;
  baud?: number | undefined;
}

export interface AgentStatus {
  target: "agent";
  backend: "agent";
  connected: boolean;
  /** `unknown` if the agent does not answer at present. */
  state: "none" | "idle" | "running" | "paused" | "unknown";
  peer?: string;
  bench_id?: string | undefined;
  runtime_mode?: string;
  transport?: string;
  /** The firmware's, if it is ours. */
  version?: string | undefined;
  machine_type?: string | undefined;
  vram_bytes?: number;
  capabilities?: string[];
  features?: string[];
  protected?: string[];
  note?: string | undefined;
}

interface Disconnection {
  /** Whether there was a connection. */
  disconnected: boolean;
  note?: string | undefined;
}

const IDENTITY = { target: "agent", backend: "agent" } as const;
const TURN_MS = 500;
const DEFAULT_BAUD = 19200;
const BITS_PER_BYTE = 10;

/** The channel to a Z80 agent. It holds at most one connection at a time. */
export class AgentChannel {
  #current: { session: AgentSession; description: string; benchId: string | undefined } | undefined;
  /** What became of the last connection, if it ended by itself. */
  #loss: string | undefined;
  readonly #changes = new SerialQueue();

  constructor(
    private readonly settings: Settings,
    private readonly programSymbols: ProgramSymbols,
  ) {}

  /** On a bench, they are the emulator's. */
  get symbols(): SymbolTable {
    return this.benchId ? this.programSymbols.table : this.programSymbols.agentTable;
  }

  get isConnected(): boolean {
    return this.#current !== undefined;
  }

  /** The bench that the connection leads to, if any. */
  get benchId(): string | undefined {
    return this.#current?.benchId;
  }

  async connect(options: ConnectOptions): Promise<void> {
    const { host, port, device, baud } = options;
    if (device === undefined ? baud !== undefined : host !== undefined || port !== undefined) {
      throw badArgument("Give host and port for TCP, or device and baud for a cable.");
    }
    const endpoint = tcpEndpoint(options);
    const description = device ?? `${endpoint.host}:${endpoint.port}`;
    // A cable or an MSX takes one connection at a time.
    if (this.#current?.description === description) await this.disconnect();
    if (device === undefined) return this.adopt(await connectTcp(options), { ...options, description });
    const bytesPerSecond = (baud ?? DEFAULT_BAUD) / BITS_PER_BYTE;
    return this.adopt(await openSerial({ device, baud }), { ...options, description, bytesPerSecond });
  }

  async listen(options: Omit<ConnectOptions, "device" | "baud">): Promise<void> {
    const socket = await listenTcp(options);
    await this.adopt(socket, { ...options, description: `${socket.remoteAddress}, which connected here` });
  }

  /** Replaces the current connection once the new agent has answered. */
  adopt(stream: Duplex, { description, benchId, ...options }: AdoptOptions): Promise<void> {
    return this.#changes.run(async () => {
      const key = options.key ?? (this.settings.env.MSX_AI_AGENT_KEY || undefined);
      const client = await AgentClient.open(stream, { ...options, key });
      await this.#end();
      const current = {
        session: new AgentSession(client, this.settings, async (labels) =>
          benchId ? this.programSymbols.addLabels(labels) : this.programSymbols.agentTable.add(labels),
        ),
        description,
        benchId,
      };
      this.#current = current;
      void client.ended.then(({ message }) => {
        if (this.#current !== current) return;
        this.#current = undefined;
        this.#loss = message;
      });
    });
  }

  async use<T>(work: (session: AgentSession) => Promise<T>): Promise<T> {
    if (!this.#current) throw this.#nothingHere();
    const { session } = this.#current;
    try {
      await session.recover();
      return await work(session);
    } catch (error) {
      throw hasCode(error, "disconnected") ? lost(messageOf(error)) : error;
    }
  }

  async status(options?: WaitOptions): Promise<AgentStatus> {
    const current = this.#current;
    if (!current) return { ...IDENTITY, connected: false, state: "none", note: this.#nothingHere().message };
    const { session, description, benchId } = current;
    const answer = await askState(session, options).then(
      (state) => ({ state }),
      (error: unknown) => ({ state: "unknown" as const, note: messageOf(error) }),
    );
    const { hello, isOpen } = session.client;
    return {
      ...IDENTITY,
      connected: isOpen,
      peer: description,
      bench_id: benchId,
      runtime_mode: hello.runtime,
      transport: hello.transport,
      version: hello.version,
      machine_type: session.machineType,
      vram_bytes: hello.vramBytes,
      capabilities: hello.capabilities,
      features: [...hello.features, ...hello.extensions],
      protected: hello.protectedRanges.map(({ first, last }) => formatRange(first, last + 1 - first)),
      ...answer,
    };
  }

  /** The agent stays on the MSX. */
  disconnect(): Promise<Disconnection> {
    return this.#changes.run(() => this.#end());
  }

  async #end(): Promise<Disconnection> {
    const current = this.#current;
    this.#current = undefined;
    this.#loss = undefined;
    if (!current) return { disconnected: false };
    const locked = await current.session.client.leave();
    return {
      disconnected: true,
      note: locked ? undefined : "The agent did not answer, so it is still unlocked.",
    };
  }

  #nothingHere(): RetroError {
    if (this.#loss) return lost(this.#loss);
    return new RetroError("no-session", "caller", "No agent is connected.", { hint: "connect-agent" });
  }
}

/** A request's own deadline starts only when the one before it has ended. */
async function askState(session: AgentSession, options: WaitOptions = {}): Promise<AgentRunState> {
  const { timeoutMs = COMMAND_TIMEOUT_MS } = options;
  const done = new AbortController();
  const asking = session.runState({ timeoutMs, signal: done.signal });
  const silence = "An earlier call still waits for the agent, which did not answer";
  return withDeadline(asking, silence, { ...options, timeoutMs: timeoutMs + TURN_MS }).finally(() =>
    done.abort(),
  );
}

function lost(fate: string): RetroError {
  return new RetroError("agent-lost", "peer", fate, { hint: "connect-agent" });
}
