import type { Duplex } from "node:stream";
import { deferred, type WaitOptions } from "@retro/core";
import type { Conversation } from "./conversation.js";
import { excerpt, isRefusal, RspError, unexpectedReply } from "./errors.js";
import { isProbeAnswer, PROBE } from "./replies.js";

export type Features = ReadonlyMap<string, string | boolean>;

/** Recognised before its checksum, which DOSBox-X gets wrong. */
const DEBUGGER_OPEN = /^\+?\$E99#/;
const OPENING_LENGTH = 64;

/** Learns the stub's features and turns acknowledgements off if it can. */
export async function shakeHands(
  stream: Duplex,
  conversation: Conversation,
  options?: WaitOptions,
): Promise<Features> {
  const refused = deferred<never>();
  let opening = "";
  const inspect = (bytes: Buffer): void => {
    opening = (opening + bytes.toString("latin1", 0, OPENING_LENGTH)).slice(0, OPENING_LENGTH);
    const error = diagnose(opening);
    if (error) refused.reject(error);
  };
  stream.prependListener("data", inspect);
  const reply = await Promise.race([refused.promise, conversation.request(PROBE, options)]).finally(() =>
    stream.off("data", inspect),
  );

  const features = parseFeatures(reply);
  conversation.replies.canProbe = isProbeAnswer(reply);
  // QEMU and gdbserver announce this. The stubs that answer while they run do not.
  conversation.deafWhileRunning = features.get("multiprocess") === true;
  if (features.get("QStartNoAckMode") === true) {
    conversation.link.acknowledging = (await conversation.request("QStartNoAckMode", options)) !== "OK";
  }
  return features;
}

function diagnose(opening: string): RspError | undefined {
  if (DEBUGGER_OPEN.test(opening)) {
    return new RspError(
      "stub-error",
      "The GDB stub refused the connection with E99, as DOSBox-X does while its interactive debugger is open. Close that debugger and connect again.",
    );
  }
  return /^\s*[^\s$+-]/.test(opening) ? notAStub(opening) : undefined;
}

function notAStub(said: string): RspError {
  return new RspError("bad-reply", `The peer is not a GDB stub: it sent ${excerpt(said)}. Check the port.`);
}

function parseFeatures(reply: string): Features {
  if (reply !== "" && isRefusal(reply)) throw unexpectedReply(PROBE, reply, "a list of features");
  const features = new Map<string, string | boolean>();
  for (const entry of reply.split(";")) {
    const [, name, value, mark] = /^([^=]+)(?:=(.*)|([-+?]))$/s.exec(entry) ?? [];
    if (name !== undefined) features.set(name, value ?? mark === "+");
  }
  if (reply !== "" && features.size === 0) throw notAStub(reply);
  return features;
}
