import { Console } from "node:console";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import { MAX_MESSAGE_BYTES } from "./limits.js";
import { MessageLines } from "./message-lines.js";
import { createSession, type Endpoint, type Service } from "./protocol.js";

const MAX_UNSENT_BYTES = 128 * 1024 * 1024;

/** Serves one client on stdin and stdout, and calls `onGone` when it has left. */
export async function serveStdio(service: Service, onGone: () => void): Promise<Endpoint> {
  // A library's stray console.log would corrupt the protocol.
  globalThis.console = new Console(process.stderr);
  const session = createSession(service);
  session.onerror = (error) => console.error(`${service.definition.command}: ${error.message}`);
  session.onclose = onGone;
  process.stdin.on("end", onGone).on("error", onGone);
  process.stdout.on("error", onGone);
  const lines = new MessageLines((id, bytes) => {
    const message = `A request of ${bytes} bytes was not read; the limit is ${MAX_MESSAGE_BYTES}. Pass large data as the path of a host file. (too-large)`;
    session.onerror?.(new Error(message));
    if (id !== undefined)
      void transport.send({ jsonrpc: "2.0", id, error: { code: ErrorCode.InvalidRequest, message } });
  });
  const transport = new StdioServerTransport(lines);
  await session.connect(transport);
  process.stdin.pipe(lines);
  // Answers pile up only while requests keep coming.
  process.stdin.on("data", () => {
    if (process.stdout.writableLength <= MAX_UNSENT_BYTES) return;
    session.onerror?.(new Error(`The client has left over ${MAX_UNSENT_BYTES} bytes unread.`));
    process.stdin.destroy();
    onGone();
  });
  return session;
}
