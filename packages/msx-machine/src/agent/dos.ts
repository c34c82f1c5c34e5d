import { poll, RetroError } from "@retro/core";
import type { Launch } from "@retro/msx-wire";
import { discardWaitingKeys, feedKeys, keyCodes } from "../guest/typing.js";
import type { AgentMachine } from "./machine.js";
import type { AgentSession } from "./session.js";

export interface PromptOptions {
  /** The user vouches for the DOS prompt, which may have any look. */
  dosPromptConfirmed?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** The last command may still be ending. */
export const PROMPT_MS = 3000;

export async function typeDosCommand(
  machine: AgentMachine,
  line: string,
  options: PromptOptions,
): Promise<void> {
  const { signal, dosPromptConfirmed } = options;
  const codes = await keyCodes(machine, `${line}\n`);
  const look = (): Promise<boolean> => machine.showsDosPrompt();
  if (!dosPromptConfirmed && !(await poll(look, Boolean, { signal, timeoutMs: PROMPT_MS }))) {
    throw new RetroError(
      "no-dos-prompt",
      "caller",
      "The screen shows no empty DOS prompt, so nothing was typed. Get the MSX there, or pass dos_prompt_confirmed if its prompt looks unusual.",
    );
  }
  if ((await feedKeys(machine, codes, { signal })).delivered) return;
  await discardWaitingKeys(machine);
  throw new RetroError("keys-not-read", "peer", "DOS did not read the command. Look at the screen.");
}

/** Gives a transfer the means to start the agent's file worker. */
export async function withFileWorker<T>(
  session: AgentSession,
  { dosPromptConfirmed }: PromptOptions,
  transfer: (launch: Launch) => Promise<T>,
): Promise<T> {
  session.require("resident", "Working with files");
  let launched = false;
  try {
    return await transfer(async (line, signal) => {
      await typeDosCommand(session.machine({ signal, atomic: false }), line, { signal, dosPromptConfirmed });
      launched = true;
    });
  } finally {
    if (launched) session.expectDosPrompt();
  }
}
