import { poll, RetroError } from "@retro/core";
import type { Backend } from "../backends/backend.js";
import { unsupported } from "../errors.js";
import type { Execution } from "../model.js";
import { type LiveWindow, openWindow } from "./server.js";

/** `isInUse` tells whether a client's call is in progress, which may rely on the CPU's staying stopped. */
export function showInWindow(
  backend: Backend,
  execution: Execution,
  isInUse: () => boolean,
): Promise<LiveWindow> {
  const { input, liveFrame, program } = backend;
  if (!input || !liveFrame) throw unsupported("This back end cannot be shown in a page.");
  const mustWait = (): boolean => execution.state === "stopped" && isInUse();
  return openWindow({
    program: program?.name ?? "DOS",
    input,
    frame: liveFrame,
    state: () => execution.state,
    peek: async () => (execution.state === "running" ? { state: "running" } : execution.peek()),
    pause: () => execution.halt(),
    async resume() {
      await poll(
        async () => mustWait(),
        (waiting) => !waiting,
      );
      if (mustWait())
        throw new RetroError("busy", "caller", "A tool call is using the stopped CPU. Try again.");
      await execution.resume();
    },
  });
}
