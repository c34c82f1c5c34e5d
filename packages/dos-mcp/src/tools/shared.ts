import type { Machine, Registry } from "@retro/dos-machine";
import { type Call, type Hints, z } from "@retro/mcp-kit";

export type Machines = () => Registry;

export const SHELL_WARNING =
  "The target local is this computer's shell. It is no sandbox: commands run with this user's rights, and can leave DOS_MCP_ROOT.";

/** The machines are out on a network. */
export const remote = (hints: Hints): Hints => ({ ...hints, openWorld: true });

export const target = z.string().optional();
export const localPath = z.string().min(1).optional();
export const note = z.string().optional();

/** Makes a tool's `run` from work on the machine that its `target` argument names. */
export function onMachine<Args extends { target?: string | undefined }, Result>(
  machines: Machines,
  work: (machine: Machine, args: Args, call: Call) => Promise<Result>,
): (args: Args, call: Call) => Promise<Result> {
  return (args, call) => machines().use(args.target, (machine) => work(machine, args, call), call.signal);
}
