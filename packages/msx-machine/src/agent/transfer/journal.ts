import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, RetroError } from "@retro/core";
import { type Checkpoint, LinkError, type ResumeOptions } from "@retro/msx-wire";

/** Each costs a request when the agent is busy, and only a recent transfer can still be alive. */
const RECENT_JOURNALS = 8;

/** Loaded on first use: zod would add a third to the time that a server takes to start. */
const loadFormat = () => import("./journal-format.js");

function folderIn(stateDir: string): string {
  return join(stateDir, "transfers");
}

/** A journal only saves time, so one that is missing or damaged counts as none. */
async function readJson(path: string): Promise<unknown> {
  try {
    return JSON.parse(await readFile(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** The draft has a fixed name, so that one left by a killed process is used up by the next. */
async function store(path: string, journal: object): Promise<void> {
  const draft = `${path}.new`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, `${JSON.stringify(journal)}\n`, { flush: true });
    await rename(draft, path);
  } catch (cause) {
    const message = `Could not write the transfer's journal: ${messageOf(cause)}. Check MSX_AI_STATE_DIR.`;
    throw new RetroError("write-failed", "host", message, { cause });
  }
}

/** The ids of the latest unfinished transfers, one of which the agent may still be holding. */
export async function unfinishedIds(stateDir: string): Promise<string[]> {
  const { journalFile } = await loadFormat();
  const folder = folderIn(stateDir);
  const found: { id: string; time: number }[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const id = journalFile.safeParse(await readJson(path)).data?.checkpoint.id;
    const time = (await stat(path).catch(() => undefined))?.mtimeMs;
    if (id && time) found.push({ id, time });
  }
  found.sort((a, b) => b.time - a.time);
  return found.slice(0, RECENT_JOURNALS).map(({ id }) => id);
}

export interface JournalOptions {
  stateDir: string;
  /** There is one journal for each destination. */
  destination: string;
  msxPath: string;
  resume: boolean;
}

/** Runs a transfer with its checkpoints on disk. The journal stays only while a later call could use it. */
export async function withJournal<T>(
  { stateDir, destination, msxPath, resume }: JournalOptions,
  transfer: (options: ResumeOptions) => Promise<T>,
): Promise<T> {
  const { anyVersion, journalFile, VERSION } = await loadFormat();
  const name = createHash("sha256").update(destination).digest("hex").slice(0, 24);
  const path = join(folderIn(stateDir), `${name}.json`);
  const stored = await readJson(path);
  const version = anyVersion.safeParse(stored).data?.version ?? VERSION;
  if (version !== VERSION && resume) {
    throw new RetroError(
      "journal-version",
      "caller",
      `The journal ${path} has version ${version}, and this release reads version ${VERSION}. Turn resume off to start the transfer again.`,
    );
  }
  const saved = journalFile.safeParse(stored).data;
  const usable = resume && saved?.msxPath === msxPath;
  // Starting again under the old id lets the MSX replace the old partial file.
  const previous: Checkpoint | undefined = saved && {
    ...saved.checkpoint,
    stage: usable ? saved.checkpoint.stage : "opening",
  };
  let started = saved !== undefined;
  const onCheckpoint = (checkpoint: Checkpoint): Promise<void> => {
    started ||= checkpoint.stage !== "opening";
    return store(path, { version: VERSION, destination, msxPath, checkpoint });
  };
  try {
    const result = await transfer({ previous, onCheckpoint });
    await rm(path, { force: true });
    return result;
  } catch (error) {
    // After a link error the agent still holds the transfer, and its id is needed to end it.
    if (!started && !(error instanceof LinkError)) await rm(path, { force: true }).catch(() => {});
    throw error;
  }
}
