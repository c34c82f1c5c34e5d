import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Bytes on one of the two ports. Where one line ends and the next begins means nothing. */
export interface Line {
  ch: "gdb" | "qmp";
  /** `>` is to the fork. */
  dir: "<" | ">";
  data: string;
}

export const pathOf = (name: string): string =>
  fileURLToPath(new URL(`../recordings/${name}.jsonl`, import.meta.url));

export function readRecording(name: string): Line[] {
  return JSON.parse(`[${readFileSync(pathOf(name), "utf8").trim().split("\n").join(",")}]`);
}
