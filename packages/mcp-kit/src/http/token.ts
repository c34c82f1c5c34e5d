import { randomBytes } from "node:crypto";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { partialFileName, writeFailed } from "@retro/core";

/** Printable ASCII, without spaces. */
export const TOKEN = /^[!-~]+$/;

const OTHER_USERS = 0o077;

/** The token for a server that was given none: the same at each start, in a file that only its user can read. */
export async function storedToken(stateFolder: string): Promise<{ token: string; file: string }> {
  const file = join(stateFolder, "http-token");
  const earlier = (await isPrivate(file)) && (await readFile(file, "utf8")).trim();
  if (earlier && TOKEN.test(earlier)) return { token: earlier, file };

  const token = randomBytes(24).toString("hex");
  const partial = join(stateFolder, partialFileName());
  try {
    await mkdir(stateFolder, { recursive: true, mode: 0o700 });
    await writeFile(partial, `${token}\n`, { mode: 0o600, flush: true });
    await rename(partial, file);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    throw writeFailed(file, cause);
  }
  return { token, file };
}

/** A token that others could read is no secret any more. On Windows, the user's own folder keeps them out. */
async function isPrivate(file: string): Promise<boolean> {
  const info = await stat(file).catch(() => undefined);
  if (!info?.isFile()) return false;
  return !process.getuid || (info.uid === process.getuid() && (info.mode & OTHER_USERS) === 0);
}

export function adviseOnToken(file: string): string {
  const quote = process.platform === "win32" ? "''" : String.raw`'\''`;
  return [
    `Clients must send the bearer token that is kept in ${file}`,
    `Give them this header: "Authorization: Bearer $(cat '${file.replaceAll("'", quote)}')"`,
  ].join("\n");
}
