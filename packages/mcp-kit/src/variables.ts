import { isSlip } from "@retro/core";
import type { ServerDefinition } from "./definition.js";

type Source = Pick<ServerDefinition, "command" | "variables">;

/** `DOS_MCP_` for `dos-mcp`. */
export const prefixOf = (command: string): string => `${command.toUpperCase().replace(/\W/g, "_")}_`;

const lettersOf = (name: string): string => name.toUpperCase().replace(/[^A-Z0-9]/g, "");

/** A sentence for each variable that looks like one of ours and is not. None repeats a value. */
export function misspeltVariables(
  { command, variables }: Source,
  env: NodeJS.ProcessEnv = process.env,
): string[] {
  const own = prefixOf(command);
  const known = [...(variables?.names ?? []), `${own}TOKEN`, `${own}STATE_DIR`];
  const prefixes = [own, ...(variables?.prefixes ?? [])];
  const stemOf = (name: string): string => {
    const prefix = prefixes.map(lettersOf).find((each) => lettersOf(name).startsWith(each));
    return lettersOf(name).slice(prefix?.length);
  };
  return Object.keys(env).flatMap((name) => {
    // Windows ignores the letter case of variables.
    if (known.includes(process.platform === "win32" ? name.toUpperCase() : name)) return [];
    const hasOurPrefix = stemOf(name) !== lettersOf(name);
    const meant =
      known.find(
        (each) => lettersOf(each) === lettersOf(name) || (hasOurPrefix && stemOf(each) === stemOf(name)),
      ) ?? known.find((each) => isSlip(lettersOf(each), lettersOf(name)));
    if (!meant && !hasOurPrefix) return [];
    const advice = meant ? `Did you mean ${meant}?` : `It reads ${known.join(", ")}.`;
    return [`${command} ignores the variable ${name}. ${advice}`];
  });
}
