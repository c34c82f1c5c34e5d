import { guestProgram, labelsOf } from "@retro/test-kit";
import type { LocalSession } from "../../src/openmsx/session.js";
import { newUser } from "./bench.js";

export const label = labelsOf("CHORES.ROM");
export const NO_LIMIT = { timeoutMs: 60_000 };

/** Stopped at `main`, with the first frame's HALT still to come. */
export async function bootChores(): Promise<LocalSession> {
  const cartridge = guestProgram("CHORES.ROM");
  const session = await newUser().boot({ profile: "cbios", cartridge, mapper: "ASCII8", stopOnEntry: true });
  session.symbols.clear();
  await runTo(session, "main");
  return session;
}

export async function runTo({ execution }: LocalSession, name: string, times = 1): Promise<void> {
  for (let left = times; left > 0; left--) await execution.continue({ until: label(name), ...NO_LIMIT });
}
