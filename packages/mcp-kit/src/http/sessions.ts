import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CancelledNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { MAX_MESSAGE_BYTES } from "../limits.js";
import { createSession, type Service } from "../protocol.js";
import { refuse } from "./guard.js";

const MAX_SESSIONS = 64;
const IDLE_MS = 30 * 60_000;

interface Session {
  transport: StreamableHTTPServerTransport;
  /** Requests and event streams that are open. A session with none is idle. */
  open: number;
  expiry?: NodeJS.Timeout;
}

/** Routes each request to its session. Cancellation needs them: it names a request of the same session. */
export class Sessions {
  readonly #service: Service;
  /** The least recently used comes first. */
  readonly #sessions = new Map<string, Session>();

  constructor(service: Service) {
    this.#service = service;
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const named = request.headers["mcp-session-id"];
    const id = named === undefined ? randomUUID() : String(named);
    const session = named === undefined ? await this.#create(id) : this.#sessions.get(id);
    if (!session) {
      return refuse(response, { status: 404, message: "The session has ended. Initialize a new one." });
    }
    if (named === undefined && this.#sessions.size >= MAX_SESSIONS && !this.#longestIdle()) {
      return refuse(response, {
        status: 503,
        message: `All ${MAX_SESSIONS} sessions are in use. Close one.`,
      });
    }
    session.open++;
    clearTimeout(session.expiry);
    response.once("close", () => this.#release(id, session));
    await session.transport.handleRequest(request, response);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map(({ transport }) => transport.close()));
  }

  /** The session is kept only if its first request turns out to be `initialize`. */
  async #create(id: string): Promise<Session> {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      maxRequestBodySize: MAX_MESSAGE_BYTES,
      onsessioninitialized: () => this.#admit(id, session),
    });
    const session: Session = { transport, open: 0 };
    transport.onclose = () => {
      clearTimeout(session.expiry);
      this.#sessions.delete(id);
    };
    // A cancelled request gets no answer, so nothing else would end its stream.
    transport.onmessage = (message) => {
      if (!("method" in message) || message.method !== "notifications/cancelled") return;
      const requestId = CancelledNotificationSchema.safeParse(message).data?.params.requestId;
      if (requestId !== undefined) transport.closeSSEStream(requestId);
    };
    await createSession(this.#service).connect(transport);
    return session;
  }

  #admit(id: string, session: Session): void {
    this.#sessions.set(id, session);
    // Requests that raced for the last place can find nobody idle; then the newcomer goes.
    if (this.#sessions.size > MAX_SESSIONS) void (this.#longestIdle() ?? session).transport.close();
  }

  #release(id: string, session: Session): void {
    if (--session.open > 0 || !this.#sessions.delete(id)) return;
    this.#sessions.set(id, session);
    session.expiry = setTimeout(() => void session.transport.close(), IDLE_MS).unref();
  }

  #longestIdle(): Session | undefined {
    return [...this.#sessions.values()].find(({ open }) => open === 0);
  }
}
