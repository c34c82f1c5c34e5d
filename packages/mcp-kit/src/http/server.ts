import { once } from "node:events";
import { createServer } from "node:http";
import { hasCode, messageOf, RetroError, stateFolderOf } from "@retro/core";
import type { Endpoint, Service } from "../protocol.js";
import { checkAccess, refuse } from "./guard.js";
import { Sessions } from "./sessions.js";
import { adviseOnToken, storedToken } from "./token.js";

/** Enough for every call that may be unfinished, and an event stream for each session. */
const MAX_CONNECTIONS = 640;

export interface HttpOptions {
  host: string;
  port: number;
  /** Without one, the server makes its own. */
  token: string | undefined;
}

export async function serveHttp(service: Service, options: HttpOptions): Promise<Endpoint> {
  const { host, port } = options;
  const { command, stateFolder = stateFolderOf(command) } = service.definition;
  const { token, file } =
    options.token === undefined ? await storedToken(stateFolder) : { token: options.token, file: undefined };
  const sessions = new Sessions(service);
  const server = createServer((request, response) => {
    const refusal = checkAccess(request.headers, token);
    if (refusal) return refuse(response, refusal);
    if (!/^\/mcp\/?(\?|$)/.test(request.url ?? "")) {
      return refuse(response, { status: 404, message: "The MCP endpoint is /mcp." });
    }
    sessions.handle(request, response).catch((error: unknown) => {
      console.error("Internal error in an HTTP request:", error);
      response.destroy();
    });
  });
  server.maxConnections = MAX_CONNECTIONS;

  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const message = hasCode(error, "EADDRINUSE")
      ? `Port ${port} on ${host} is in use. Choose another with --port, or --port 0 for a free one.`
      : `Cannot listen on port ${port} of ${host}: ${messageOf(error)}`;
    throw new RetroError("listen-failed", "host", message, { cause: error });
  }
  const address = server.address();
  const authority = `${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" ? address?.port : port}`;
  console.error(
    `${command} is listening on http://${authority}/mcp${file ? `\n${adviseOnToken(file)}` : ""}`,
  );

  return {
    async close() {
      server.close();
      await sessions.close();
      server.closeAllConnections();
    },
  };
}
