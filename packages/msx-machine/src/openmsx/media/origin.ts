import { constants } from "node:fs";
import { chmod, copyFile, mkdir, readFile, realpath, rm, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digestOfContent, KeptChanges, sha256 } from "@retro/core";
import {
  hostPathOf,
  type ImageKind,
  imageOfFolder,
  isPacked,
  readImage,
  readImageFiles,
} from "@retro/msx-files";
import type { Digests, Origin } from "../stored-formats.js";

export type { Digests, Origin };

const MAX_LEFT_OUT_SHOWN = 20;
const RECORD_FILE = "origin.json";

/** The key of a whole image among `Digests`. */
export const WHOLE = "";

export interface Copy {
  place: string;
  /** What openMSX is given. */
  file: string;
  origin: Origin;
}

export const fileIn = (place: string, name: string): string => join(place, "medium", name);
export const realPathOf = (path: string): Promise<string> => realpath(path).catch(() => path);

/** The copy of `content`, which is bytes or a file's path. */
export async function makeCopy(place: string, origin: Origin, content: Buffer | string): Promise<Copy> {
  const copy = { place, file: fileIn(place, origin.name), origin };
  await mkdir(dirname(copy.file), { recursive: true });
  if (typeof content === "string") await copyFile(content, copy.file, constants.COPYFILE_FICLONE);
  else await writeFile(copy.file, content);
  await chmod(copy.file, 0o600);
  return copy;
}

export async function recordCopy({ place, origin }: Copy): Promise<void> {
  await writeFile(join(place, RECORD_FILE), JSON.stringify(origin));
}

/** The copy that an earlier server recorded there. */
export function recordedCopy(place: string): Promise<Copy | undefined> {
  return readFile(join(place, RECORD_FILE), "utf8")
    .then(async (text) => (await import("../stored-formats.js")).originSchema.parse(JSON.parse(text)))
    .then((origin) => ({ place, origin, file: fileIn(place, origin.name) }))
    .catch(() => undefined);
}

export async function copyImage(
  place: string,
  source: string,
  kind: Extract<ImageKind, Origin["kind"]>,
  rename: (name: string) => string = (name) => name,
): Promise<Copy> {
  // A hard disk may be too large to hold in memory.
  const image = kind === "disk" && !(await isPacked(source)) ? undefined : await readImage(source, kind);
  const name = rename(image?.name ?? basename(source));
  const origin = { kind, name, source, owner: await realPathOf(source), digests: {} };
  const copy = await makeCopy(place, origin, image?.data ?? source);
  copy.origin.digests = { [WHOLE]: await digestOfContent({ copyOf: copy.file }) };
  return copy;
}

export async function digestsOfFiles(image: Buffer, path: string): Promise<Digests> {
  const { files } = await readImageFiles(image, path);
  return Object.fromEntries([...files].map(([name, { data }]) => [name, sha256(data)]));
}

export async function copyFolder(
  place: string,
  source: string,
  blank: Buffer,
): Promise<{ copy: Copy; note: string | undefined }> {
  const { image, hostPaths, leftOut } = await imageOfFolder(source, blank);
  const origin: Origin = {
    kind: "disk",
    name: `${basename(source)}.dsk`,
    source,
    owner: await realPathOf(source),
    digests: await digestsOfFiles(image, source),
    hostPaths: Object.fromEntries(hostPaths),
  };
  return { copy: await makeCopy(place, origin, image), note: noteOnLeftOut(leftOut) };
}

function noteOnLeftOut(leftOut: { path: string; reason: string }[]): string | undefined {
  if (leftOut.length === 0) return undefined;
  const shown = leftOut.slice(0, MAX_LEFT_OUT_SHOWN).map(({ path, reason }) => `${path} ${reason}`);
  const more = leftOut.length > shown.length ? `; and ${leftOut.length - shown.length} more` : "";
  return `Left off the disk: ${shown.join("; ")}${more}.`;
}

export function hostPathIn({ hostPaths = {} }: Origin, guestPath: string): string {
  return hostPathOf(guestPath, new Map(Object.entries(hostPaths)));
}

/** Lays the changes that were last kept for its owner over a new copy. */
export async function restoreKept(
  { place, file, origin }: Copy,
  stateFolder: string,
  blank: () => Promise<Buffer>,
): Promise<{ note: string; common?: Digests }> {
  const last = await new KeptChanges(stateFolder, origin.owner).last();
  const facts = last && (await import("../stored-formats.js")).factsSchema.safeParse(last.facts).data;
  const title = origin.source ?? "the blank disk";
  if (!last || !facts)
    return {
      note: `No changes have been kept for ${title}. If it has moved, they are under its old name in kept/v1 of the server's state folder.`,
    };
  const restored = `The disk has the changes kept in ${last.folder}.`;
  if (facts.image) {
    await copyFile(join(last.folder, facts.image), file, constants.COPYFILE_FICLONE);
    const isStale = Object.entries(origin.digests).some(([name, digest]) => facts.common[name] !== digest);
    const stale = isStale ? ` It lacks what has changed in ${title} since.` : "";
    return { note: restored + stale, common: facts.common };
  }

  const merged = join(place, "merged");
  const put = async (name: string, data: Buffer, modified = new Date()): Promise<void> => {
    const path = join(merged, hostPathIn(origin, name));
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, data);
    await utimes(path, modified, modified);
  };
  const { files, folders } = await readImageFiles(await readFile(file), title);
  for (const name of ["", ...folders])
    await mkdir(join(merged, hostPathIn(origin, name)), { recursive: true });
  for (const [name, { data, modified }] of files) {
    if (!facts.deleted.includes(name)) await put(name, data, modified);
  }
  const common = { ...origin.digests };
  for (const name of facts.files) {
    const kept = join(last.folder, name);
    await put(name, await readFile(kept), (await stat(kept)).mtime);
    common[name] = facts.common[name] ?? "";
  }
  const { image, leftOut } = await imageOfFolder(merged, await blank());
  await rm(merged, { recursive: true });
  await writeFile(file, image);
  return { note: `${restored} ${noteOnLeftOut(leftOut) ?? ""}`.trim(), common };
}

/** Whether the user's image still holds what was copied. */
export async function isAsCopied({ kind, source, digests }: Origin): Promise<boolean> {
  const now = source && kind !== "other" ? await readImage(source, kind).catch(() => undefined) : undefined;
  return now !== undefined && sha256(now.data) === digests[WHOLE];
}
