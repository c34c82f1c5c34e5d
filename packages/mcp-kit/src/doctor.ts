import type { Check, ServerDefinition } from "./definition.js";
import { misspeltVariables } from "./variables.js";

/** Prints the server's checks and returns the exit status. */
export async function runDoctor(definition: ServerDefinition, json: boolean): Promise<number> {
  const { command, version } = definition;
  const misspelt = misspeltVariables(definition).map(
    (detail): Check => ({ name: "variable", status: "optional", detail }),
  );
  const checks = [...misspelt, ...(await definition.doctor())];
  const ok = checks.every(({ status }) => status !== "missing");
  if (json) console.log(JSON.stringify({ command, version, ok, checks }, undefined, 2));
  else console.log([`${command} ${version}`, ...tabulate(checks)].join("\n"));
  return ok ? 0 : 1;
}

function tabulate(checks: readonly Check[]): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  return checks.flatMap(({ name, status, detail, action }) => {
    const label = `${status.padEnd("optional".length)}  ${name.padEnd(width)}  `;
    return action ? [label + detail, " ".repeat(label.length) + action] : [label + detail];
  });
}
