import { RetroError } from "@retro/core";

/** A manifest's `requires` has names such as `ram`, `vram-write` or `execute_run`, made of these words. */
const ALWAYS_MET =
  /^(?:(?:v?ram|memory|io|read|write|verify|execute|call|run|stop|pause)(?:[-_. ](?=.)|$))+$/;
const GENERATIONS = ["msx", "msx2", "msx2+", "msxturbor"];

export function checkRequirements(
  requires: readonly string[],
  { machine_type = "", basic }: { machine_type: string | undefined; basic: boolean },
): void {
  const generation = (name: string): number =>
    GENERATIONS.indexOf(name.toLowerCase().replace(/^msx1$/i, "msx"));
  const isMet = (need: string): boolean =>
    ALWAYS_MET.test(need) ||
    (need === "basic" && basic) ||
    (generation(need) >= 0 && generation(need) <= generation(machine_type));
  const unmet = requires.filter((need) => !isMet(need.trim().toLowerCase()));
  if (unmet.length === 0) return;
  throw new RetroError(
    "unsupported",
    "caller",
    `The manifest requires ${unmet.join(", ")}, which this ${machine_type} lacks or which is unknown. Known are ram, vram, call, run, basic, msx1, msx2 and msx2+.`,
  );
}
