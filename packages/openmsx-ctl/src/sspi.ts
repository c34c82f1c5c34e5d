// On Windows, openMSX admits only its own user. Before any XML, the two sides swap SSPI Negotiate
// tokens, the client first, each as
//
//   | length: 4 bytes, big-endian | token |
//
// No message says "accepted": openMSX starts its output, or hangs up.

import type { Socket } from "node:net";
import { deferred, messageOf, RetroError, type WaitOptions, withDeadline } from "@retro/core";

/** The part of win-sso's `WinSso` that is used. */
interface Context {
  createAuthRequest(): Buffer;
  createAuthResponse(header: string): Buffer;
  freeAuthContext(): void;
}

export type Sspi = new (
  securityPackage: string,
  host?: string,
  certificate?: never,
  flags?: number,
) => Context;

// An optional dependency, so nothing may need it to build or to load.
const LIBRARY = "win-sso";
const ISC_REQ_CONNECTION = 0x800;
const LENGTH_BYTES = 4;
const MAX_TOKEN_BYTES = 65_536;
const GREETING_AS_LENGTH = Buffer.from("<openmsx-output>").readUInt32BE();

export async function loadSspi(): Promise<Sspi> {
  try {
    const library: { WinSso: Sspi } = await import(LIBRARY);
    // The import succeeds even where the native part did not load.
    new library.WinSso("Negotiate").freeAuthContext();
    return library.WinSso;
  } catch (cause) {
    const message = `On Windows, openMSX demands SSPI authentication, and the ${LIBRARY} package that provides it did not load. Install again with optional dependencies, using an x64 or x86 Node.`;
    throw new RetroError("unsupported", "host", message, { cause });
  }
}

/** Leaves the socket paused at the start of openMSX's output, or destroys it. */
export async function authenticate(socket: Socket, WinSso: Sspi, options: WaitOptions): Promise<void> {
  const context = new WinSso("Negotiate", undefined, undefined, ISC_REQ_CONNECTION);
  const admitted = deferred<void>();
  const refuse = (reason: string): void => {
    const message = `SSPI authentication with openMSX failed: ${reason}. Run both programs as the same Windows user.`;
    admitted.reject(new RetroError("auth-failed", "peer", message));
  };
  const answer = (makeToken: () => Buffer): void => {
    try {
      const token = makeToken();
      const length = Buffer.alloc(LENGTH_BYTES);
      length.writeUInt32BE(token.length);
      if (token.length > 0) socket.write(Buffer.concat([length, token]));
    } catch (error) {
      refuse(messageOf(error));
    }
  };
  let unread = Buffer.alloc(0);
  let challenged = false;
  const receive = (bytes: Buffer): void => {
    unread = Buffer.concat([unread, bytes]);
    while (unread.length >= LENGTH_BYTES) {
      const length = unread.readUInt32BE();
      if (length === GREETING_AS_LENGTH && challenged) {
        socket.pause().unshift(unread);
        admitted.resolve();
      } else if (length > MAX_TOKEN_BYTES) refuse("the peer sent something other than a token");
      if (length > MAX_TOKEN_BYTES || unread.length < LENGTH_BYTES + length) return;
      const token = unread.toString("base64", LENGTH_BYTES, LENGTH_BYTES + length);
      unread = unread.subarray(LENGTH_BYTES + length);
      challenged = true;
      answer(() => context.createAuthResponse(`Negotiate ${token}`));
    }
  };
  const hangUp = (): void => refuse("it closed the connection");
  socket.on("data", receive).on("close", hangUp);
  try {
    answer(() => context.createAuthRequest());
    await withDeadline(admitted.promise, "openMSX did not finish SSPI authentication", options);
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    socket.off("data", receive).off("close", hangUp);
    context.freeAuthContext();
  }
}
