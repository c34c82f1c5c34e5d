import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expandHome, HostFile, messageOf, RetroError } from "@retro/core";

/** An absolute path from one that a user wrote, which may start with `~` or be a `file:` URL. */
export function hostPath(text: string, base: string = process.cwd()): string {
  if (!/^file:\//i.test(text)) return resolve(base, expandHome(text));
  try {
    return resolve(fileURLToPath(text));
  } catch (cause) {
    throw new RetroError("bad-path", "caller", `${text} names no file here: ${messageOf(cause)}.`, { cause });
  }
}

/** The file that a tool was asked to write. Every tool goes through here, before it does anything else. */
export function destination(text: string, overwrite: boolean | undefined, base?: string): Promise<HostFile>;
export function destination(
  text: string | undefined,
  overwrite: boolean | undefined,
  base?: string,
): Promise<HostFile | undefined>;
export async function destination(
  text: string | undefined,
  overwrite: boolean | undefined,
  base?: string,
): Promise<HostFile | undefined> {
  if (text === undefined) return undefined;
  const path = hostPath(text, base);
  if (/[\\/]$/.test(text))
    throw new RetroError("not-a-file", "caller", `${path} is a folder. Add the file's name.`);
  return HostFile.claim(path, overwrite);
}
