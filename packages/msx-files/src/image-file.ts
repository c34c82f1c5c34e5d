import { open, stat } from "node:fs/promises";
import { basename, posix } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { hasCode, messageOf, RetroError, readUserFile } from "@retro/core";
import type Zip from "adm-zip";

const MB = 1 << 20;
/** The largest cartridge mappers hold 8 MB. */
const KINDS = {
  cartridge: { maxBytes: 8 * MB, names: /\.(rom|mx[12]|ri)$/i },
  program: { maxBytes: 8 * MB, names: /\.(rom|mx[12]|ri|com|bin)$/i },
  disk: { maxBytes: 256 * MB, names: /\.(dsk|di[12]|fd[12]|dmk|xsa|img)$/i },
  tape: { maxBytes: 256 * MB, names: /\.(cas|wav|tsx)$/i },
};
/** An archive may hold scans and manuals beside a small image. */
const MAX_ARCHIVE_BYTES = 256 * MB;
const COMPANIONS = /^(read\.?me|licen[cs]e|copying)|\.(txt|nfo|diz|md|doc|pdf|html?|url|jpe?g|png|gif)$/i;
const MAX_NAMES_SHOWN = 10;

export type ImageKind = keyof typeof KINDS;

export interface ImageFile {
  data: Buffer;
  /** The name of the bare image: `game.rom` for `game.rom.gz`, or that of the zip's member. */
  name: string;
  /** What the file would hold with other data in it. A zip keeps its other members. */
  pack(data: Buffer): Buffer;
}

/** Like openMSX, goes by content and not by name. */
async function packingOf(path: string): Promise<"gzip" | "zip" | undefined> {
  // Opening a pipe would wait for a writer. Whoever reads the file next says what is wrong with it.
  if (!(await stat(path).catch(() => undefined))?.isFile()) return undefined;
  const file = await open(path).catch(() => undefined);
  if (!file) return undefined;
  const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0).finally(() => file.close());
  const start = buffer.toString("latin1");
  if (start.startsWith("\x1f\x8b\x08")) return "gzip";
  return start === "PK\x03\x04" || start === "PK\x05\x06" ? "zip" : undefined;
}

export async function isPacked(path: string): Promise<boolean> {
  return (await packingOf(path)) !== undefined;
}

function tooLarge(path: string, kind: ImageKind): RetroError {
  const message = `${path} unpacks to more than ${KINDS[kind].maxBytes / MB} MB, the limit for a ${kind}.`;
  return new RetroError("too-large", "caller", message);
}

function chooseMember(zip: Zip, path: string, kind: ImageKind): Zip.IZipEntry {
  // macOS adds a "._" file of the same extension for each real one.
  const files = zip.getEntries().filter(({ isDirectory, name }) => !isDirectory && !name.startsWith("."));
  const named = files.filter(({ name }) => KINDS[kind].names.test(name));
  const candidates = named.length > 0 ? named : files.filter(({ name }) => !COMPANIONS.test(name));
  const [only, another] = candidates;
  if (!only) throw new RetroError("bad-archive", "caller", `${path} holds no ${kind}.`);
  if (!another) return only;
  const shown = candidates.slice(0, MAX_NAMES_SHOWN).map(({ entryName }) => entryName);
  const message = `${path} holds ${candidates.length} files that could be the ${kind}: ${shown.join(", ")}.`;
  throw new RetroError("ambiguous-archive", "caller", `${message} Unpack it, and name one.`);
}

async function unzip(file: Buffer, path: string, kind: ImageKind): Promise<ImageFile> {
  // Loading this takes a tenth of a server's start.
  const { default: Archive } = await import("adm-zip");
  const zip = new Archive(file, { noSort: true });
  const member = chooseMember(zip, path, kind);
  if (member.header.size > KINDS[kind].maxBytes) throw tooLarge(path, kind);
  const pack = (data: Buffer): Buffer => {
    member.setData(data);
    return zip.toBuffer();
  };
  return { data: member.getData(), name: posix.basename(member.name.replaceAll("\\", "/")), pack };
}

/** Reads an image that is bare, gzipped or in a zip. */
export async function readImage(path: string, kind: ImageKind): Promise<ImageFile> {
  const { maxBytes } = KINDS[kind];
  const packing = await packingOf(path);
  const file = await readUserFile(path, packing ? MAX_ARCHIVE_BYTES : maxBytes);
  if (!packing) return { data: file, name: basename(path), pack: (data) => data };
  try {
    if (packing === "zip") return await unzip(file, path, kind);
    const data = gunzipSync(file, { maxOutputLength: maxBytes });
    return { data, name: basename(path).replace(/\.gz$/i, ""), pack: (changed) => gzipSync(changed) };
  } catch (cause) {
    if (cause instanceof RetroError) throw cause;
    if (hasCode(cause, "ERR_BUFFER_TOO_LARGE") && packing === "gzip") throw tooLarge(path, kind);
    const message = `${path} cannot be unpacked (${messageOf(cause)}). Unpack it with another program.`;
    throw new RetroError("bad-archive", "caller", message, { cause });
  }
}
