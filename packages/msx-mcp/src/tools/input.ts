import { defineTool, type Tool, z } from "@retro/mcp-kit";
import { type Desk, parseInput } from "@retro/msx-machine";
import { ACTS, oneOrMore, stopReport } from "./shared.js";

export function inputTools({ local }: Desk): Tool[] {
  return [
    defineTool({
      name: "msx_local_input",
      title: "Hold keys or a joystick",
      description:
        "Hold keys on the real matrix, or joystick switches, for an exact number of frames, then let go. A paused CPU runs just those frames and stops again.",
      group: "local",
      hints: ACTS,
      input: {
        hold: oneOrMore.optional().describe('Such as ["LEFT", "SPACE"] or ["JOY_UP", "JOY_A", "JOY2_B"]'),
        frames: z.int().min(1).max(3600).default(6),
      },
      waits: true,
      output: stopReport,
      queue: "local",
      run: ({ hold = [], frames }, { signal }) =>
        local.use(async (session) =>
          session.input(parseInput([hold].flat(), await session.machine.charset()), frames, signal),
        ),
    }),
  ];
}
