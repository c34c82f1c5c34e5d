import { type Fault, RetroError } from "@retro/core";
import { ERROR } from "../codec/numbers.js";
import type { Link } from "./link.js";

const MEANINGS = new Map<number, [code: string, Fault, meaning: string]>([
  [ERROR.unsupported, ["unsupported", "caller", "The agent cannot do that"]],
  [ERROR.invalidArgument, ["refused", "caller", "The agent refused the request"]],
  [ERROR.denied, ["denied", "caller", "The machine denied access"]],
  [
    ERROR.busy,
    ["busy", "peer", "DOS is busy. Try again when the running program waits for a key or has ended"],
  ],
  [ERROR.integrity, ["corrupt", "peer", "The agent could not complete the file"]],
  [ERROR.notFound, ["not-found", "caller", "There is no such file, folder or drive"]],
  [ERROR.exists, ["exists", "caller", "That name is taken"]],
  [ERROR.diskFull, ["disk-full", "peer", "The disk is full"]],
  [ERROR.notReady, ["not-ready", "peer", "The drive is not ready"]],
]);

export function refused({ code, text }: { code: number; text: string }): RetroError {
  const [name, fault, meaning] = MEANINGS.get(code) ?? [
    "agent-error",
    "peer",
    `The agent reported error ${code}`,
  ];
  return new RetroError(name, fault, `${meaning}${text && ` (agent: ${text})`}.`);
}

const THEIR_SILENCES =
  " DOS MCP's RAGENT is silent during a command, and its RA-TSR for 30 s after a file request that DOS was too busy for.";

/** `agent` says whose it is, if it has ever answered. */
export function noAnswer({ name, trouble }: Link, agent: "ours" | "theirs" | undefined): RetroError {
  const advice = trouble
    ? `${trouble}. The machine is unreachable, whatever the credential: check the address with ping, then the port, and that the agent is running.`
    : agent
      ? `it answered before, so it is probably unreachable: off, hung, restarted without its agent, or running a program that blocks the agent by taking the timer interrupt.${agent === "ours" ? "" : THEIR_SILENCES} If the agent was restarted, its credential may have changed.`
      : "either the credential is wrong or the machine is unreachable, as an agent ignores what it cannot authenticate. To tell which, ping the machine (for DOS MCP's agents, ping and then look for it in `arp -a`). If it shows up, check the credential and the port; if not, the address, the cable and the packet driver.";
  return new RetroError("no-answer", "peer", `No answer from ${name}: ${advice}`);
}

export function outcomeUnknown({ name }: Link): RetroError {
  const message = `${name} stopped answering, so it is unknown whether the last request took effect. It will not be sent again: look at the machine before you repeat it.`;
  return new RetroError("outcome-unknown", "peer", message);
}
