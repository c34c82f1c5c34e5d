import { createHash, randomBytes } from "node:crypto";
import { readdir, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { hasCode } from "./errors.js";

const PARTIAL_NAME = /^\.retro-([0-9a-f]{8})-(\d+)-[0-9a-f]{12}\.tmp$/;

/** The name holds its writer's host and process, so that a later writer can tell when it is abandoned. */
export function partialFileName(): string {
  return `.retro-${hostMark()}-${process.pid}-${randomBytes(6).toString("hex")}.tmp`;
}

export function isPartialFile(name: string): boolean {
  return PARTIAL_NAME.test(name);
}

/** By folder. Writers that work side by side share one, as a large folder is slow to list. */
const sweeps = new Map<string, Promise<void>>();

/** Removes what killed writers left in a folder. On a shared folder, other hosts' files stay. */
export function removeAbandonedFiles(folder: string): Promise<void> {
  const running = sweeps.get(folder) ?? sweep(folder).finally(() => sweeps.delete(folder));
  sweeps.set(folder, running);
  return running;
}

async function sweep(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [, host, writer] = PARTIAL_NAME.exec(name) ?? [];
    if (host && host === hostMark() && hasEnded(Number(writer))) await rm(join(folder, name)).catch(() => {});
  }
}

function hostMark(): string {
  return createHash("sha256").update(hostname()).digest("hex").slice(0, 8);
}

export function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return hasCode(error, "ESRCH");
  }
}
