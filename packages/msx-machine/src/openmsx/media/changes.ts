import { join } from "node:path";
import { type ChangedFile, KeptChanges } from "@retro/core";

/** What a guest wrote to one disk or memory, and the folder that has it under those names. */
export interface Kept {
  owner: string;
  folder: string;
  names: string[];
}

/** The part of a result that says what became of a guest's writes. */
export interface Changes {
  changed_files?: string[] | undefined;
  kept_in?: string | undefined;
  written_back?: string[] | undefined;
  note?: string | undefined;
}

/** A result names one folder, so the files of several disks are copied into one. The later of an owner's counts. */
export async function gatherKept(stateFolder: string, all: readonly Kept[]): Promise<Changes> {
  const latest = [...new Map(all.map((kept) => [kept.owner, kept])).values()];
  const [first, second] = latest.filter(({ names }) => names.length > 0);
  if (!first) return {};
  if (!second) return { changed_files: first.names, kept_in: first.folder };
  const files = new Map<string, ChangedFile>();
  for (const [index, { folder, names }] of latest.entries()) {
    const clashes = names.some((name) => files.has(name.toLowerCase()));
    for (const own of names) {
      const name = clashes ? `${index + 1}/${own}` : own;
      files.set(name.toLowerCase(), { name, content: { copyOf: join(folder, own) } });
    }
  }
  const together = new KeptChanges(stateFolder, "several disks");
  const kept_in = await together.keep(files.values());
  return { changed_files: together.names, kept_in };
}
