import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { checkSite, matchesToken } from "@retro/core";

export interface Refusal {
  status: number;
  message: string;
}

/** Why a request may not pass, if it may not. */
export function checkAccess(headers: IncomingHttpHeaders, token: string): Refusal | undefined {
  const foreign = checkSite(headers);
  if (foreign) return { status: 403, message: foreign };

  const offered = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (!matchesToken(offered, token)) {
    return { status: 401, message: "Send the server's token in the header Authorization: Bearer TOKEN." };
  }
  return undefined;
}

export function refuse(response: ServerResponse, { status, message }: Refusal): void {
  if (status === 401) response.setHeader("WWW-Authenticate", "Bearer");
  response.writeHead(status, { "Content-Type": "application/json" });
  response.end(JSON.stringify({ jsonrpc: "2.0", error: { code: -32000, message }, id: null }));
}
