import { randomInt } from "node:crypto";
import { delay, hasCode, SerialQueue, throwIfCancelled } from "@retro/core";
import { sessionId, sessionKey } from "../codec/credentials.js";
import { KIND, type Message } from "../codec/datagram.js";
import { OP, type Operation } from "../codec/operations.js";
import { refusal, type Status } from "../codec/payloads.js";
import { withEitherSignal } from "./either-signal.js";
import { noAnswer, outcomeUnknown, refused } from "./errors.js";
import { Exchange, type ExchangeOptions } from "./exchange.js";
import type { Link } from "./link.js";
import { Pace } from "./pace.js";

/** Agents forget a session after 30 s. */
const SESSION_LIFE_MS = 28_000;
/** After this long, the session is checked before a request that must not be lost. */
const TRUSTED_MS = 1500;
const BUSY_PAUSE_MS = 50;

/**
 * What silence means for a request. Within a session any request is safe to repeat; across sessions:
 * - `repeatable` changes nothing, and is asked again in a new session;
 * - `step` belongs to a transfer, and fails with `no-answer`;
 * - `once` changes the machine, and fails with `outcome-unknown`.
 */
export type Delivery = "repeatable" | "step" | "once";

export interface RequestOptions {
  signal?: AbortSignal | undefined;
  /** Default: `repeatable`. */
  delivery?: Delivery;
  /** Requests with the same opcode and label are expected to take about as long as each other. */
  label?: string;
}

export interface ConnectionOptions {
  link: Link;
  /** From `passphraseKey` or `rawKey`, or `OPEN_KEY`. */
  key: Buffer;
  /** How long the agent may be silent or busy in mid-request. A handshake gets half. Default: 10 s. */
  patienceMs?: number | undefined;
}

interface Session {
  id: number;
  key: Buffer;
  heardAt: number;
}

export function isExtended({ agentMajor }: Status): boolean {
  return agentMajor >= 1;
}

/** Requests to one agent, one at a time, over a session that is made and remade as needed. */
export class Connection {
  readonly patienceMs: number;
  readonly #link: Link;
  readonly #key: Buffer;
  readonly #queue = new SerialQueue();
  readonly #closing = new AbortController();
  readonly #paces = new Map<string, Pace>();
  #session: Session | undefined;
  #agent: Status | undefined;
  #exchange: Exchange | undefined;
  #lastId = 0;
  #heardAt = 0;

  constructor({ link, key, patienceMs = 10_000 }: ConnectionOptions) {
    this.#link = link;
    this.#key = key;
    this.patienceMs = patienceMs;
  }

  get connected(): boolean {
    return this.#sessionWithin(SESSION_LIFE_MS) !== undefined;
  }

  /** When the agent last gave an authentic answer, as `Date.now()` counts. 0 if it never has. */
  get heardAt(): number {
    return this.#heardAt;
  }

  /** The agent's status as of this session's start, or a fresh one if it may have been replaced since. */
  async agent(signal?: AbortSignal): Promise<Status> {
    return (this.#sessionWithin(TRUSTED_MS) && this.#agent) || this.request(OP.status, undefined, { signal });
  }

  async request<Request, Response>(
    operation: Operation<Request, Response>,
    value: Request,
    options: RequestOptions = {},
  ): Promise<Response> {
    const payload = operation.request.encode(value);
    const end = performance.now() + this.patienceMs;
    for (;;) {
      const reply = await this.#queue.run(
        () =>
          withEitherSignal(this.#closing.signal, options.signal, (signal) =>
            this.#deliver(operation.opcode, payload, { ...options, signal }),
          ),
        options.signal,
      );
      if (reply.kind === KIND.response) return operation.response.decode(reply.payload);
      const error = refused(refusal.decode(reply.payload));
      // Busy means that nothing was done.
      if (!hasCode(error, "busy") || performance.now() > end) throw error;
      await delay(BUSY_PAUSE_MS, options.signal);
    }
  }

  close(): void {
    this.#closing.abort();
    this.#session = undefined;
    this.#link.close();
  }

  #sessionWithin(ms: number): Session | undefined {
    return this.#session && Date.now() - this.#session.heardAt < ms ? this.#session : undefined;
  }

  async #deliver(
    opcode: number,
    payload: Buffer,
    options: RequestOptions & { signal: AbortSignal },
  ): Promise<Message> {
    const { delivery = "repeatable", label = "", signal } = options;
    const pace = this.#pace(`${opcode} ${label}`);
    if (delivery === "repeatable") {
      const known = this.#sessionWithin(SESSION_LIFE_MS);
      const reply =
        (known &&
          (await this.#ask(known, opcode, payload, { pace, signal, patienceMs: this.#doubtMs(pace) }))) ||
        (await this.#ask(await this.#connect(signal), opcode, payload, {
          pace,
          signal,
          patienceMs: this.patienceMs,
        }));
      if (!reply) throw this.#noAnswer();
      return reply;
    }
    if (!this.#sessionWithin(TRUSTED_MS)) await this.#deliver(OP.status.opcode, Buffer.alloc(0), { signal });
    const session = this.#session;
    throwIfCancelled(signal);
    if (!session) throw this.#noAnswer();
    // Once sent, it is seen through whatever the caller does, so that its outcome is known.
    const reply = await this.#ask(session, opcode, payload, {
      pace,
      signal: this.#closing.signal,
      patienceMs: this.patienceMs,
      stopAtStaleRefusal: delivery === "once" && !(this.#agent && isExtended(this.#agent)),
    });
    if (!reply) throw delivery === "once" ? outcomeUnknown(this.#link) : this.#noAnswer();
    return reply;
  }

  /** A session counts once it has answered: with DOS MCP's agents, a second copy of HELLO ends it. */
  async #connect(signal: AbortSignal): Promise<Session> {
    const end = performance.now() + this.patienceMs;
    do {
      throwIfCancelled(signal);
      await this.#link.open((bytes) => this.#exchange?.receive(bytes));
      const clientNonce = randomInt(2 ** 32);
      const hello = await this.#ask(
        { id: 0, key: this.#key, heardAt: 0 },
        OP.hello.opcode,
        OP.hello.request.encode(clientNonce),
        {
          pace: new Pace(),
          signal,
          patienceMs: this.patienceMs / 2,
        },
      );
      if (!hello) break;
      if (hello.kind === KIND.error) throw refused(refusal.decode(hello.payload));
      const { serverNonce, ...welcome } = OP.hello.response.decode(hello.payload);
      const id = sessionId(clientNonce, serverNonce);
      if (welcome.clientNonce !== clientNonce || welcome.session !== id) continue;
      const session = { id, key: sessionKey(this.#key, clientNonce, serverNonce), heardAt: 0 };
      const pace = new Pace();
      const status = await this.#ask(session, OP.status.opcode, Buffer.alloc(0), {
        pace,
        signal,
        patienceMs: this.#doubtMs(pace),
      });
      if (status?.kind !== KIND.response) continue;
      this.#agent = OP.status.response.decode(status.payload);
      this.#session = session;
      return session;
    } while (performance.now() < end);
    throw this.#noAnswer();
  }

  async #ask(
    session: Session,
    opcode: number,
    payload: Buffer,
    options: Omit<ExchangeOptions, "key">,
  ): Promise<Message | undefined> {
    this.#lastId = (this.#lastId % 0xffff) + 1;
    const request = { kind: KIND.request, opcode, session: session.id, request: this.#lastId, payload };
    this.#exchange = new Exchange(request, { ...options, key: session.key });
    const reply = await this.#exchange.run(this.#link);
    this.#exchange = undefined;
    // The wall clock, because the agent's goes on while this computer sleeps.
    if (reply) {
      this.#heardAt = Date.now();
      session.heardAt = this.#heardAt;
    } else {
      this.#session = undefined;
      this.#paces.clear();
    }
    return reply;
  }

  #noAnswer(): Error {
    return noAnswer(this.#link, this.#agent && (isExtended(this.#agent) ? "ours" : "theirs"));
  }

  /** The silence after which a lost session is likelier than lost datagrams. */
  #doubtMs(pace: Pace): number {
    return Math.min(this.patienceMs / 2, Math.max(1000, 5 * pace.waitMs));
  }

  #pace(kind: string): Pace {
    const pace = this.#paces.get(kind) ?? new Pace();
    this.#paces.set(kind, pace);
    return pace;
  }
}
