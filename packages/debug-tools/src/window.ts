import { ADJUSTS, defineTool, type Tool, z } from "@retro/mcp-kit";
import { text } from "./fields.js";

/** `window` is a `DebugWindow`. It needs no machine, and overtakes a call that waits. */
export function windowTool(
  prefix: string,
  window: { open(): Promise<string>; close(): Promise<void> },
): Tool {
  return defineTool({
    name: `${prefix}window`,
    title: "Open the window",
    description:
      "Return the address of a page where the user can watch, play and pause. It follows each new machine.",
    group: "debug",
    hints: { ...ADJUSTS, idempotent: true },
    input: { close: z.boolean().optional() },
    output: { window: text, closed: z.boolean().optional() },
    async run({ close }) {
      if (!close) return { window: await window.open() };
      await window.close();
      return { closed: true };
    },
  });
}
