import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { RetroError, readUserFile } from "@retro/core";
import { type DriveEntry, MAX_DRIVE_BYTES, scanDrive } from "./drive.js";
import { type Executable, inspectExecutable } from "./executable.js";

const MAX_NAMES_SHOWN = 10;

/** A program on the host, checked, with the folder that becomes its drive C. */
export interface HostProgram extends Executable {
  hostPath: string;
  /** Its 8.3 name in the root of the drive. */
  dosName: string;
  drive: DriveEntry[];
  /** What may make it run differently from how the user expects. */
  warnings: string[];
}

/** `path` may differ from the file's name in letter case, or be a folder that holds one program. */
export async function openProgram(path: string): Promise<HostProgram> {
  const hostPath = await locate(resolve(path));
  const name = basename(hostPath);
  const executable = await inspect(name, hostPath);
  const folder = dirname(hostPath);
  const leftOut: string[] = [];
  const drive = await scanDrive(folder, (path, reason) =>
    leftOut.push(`${relative(folder, path)} (${reason})`),
  );
  const entry = drive.find((candidate) => candidate.hostPath === hostPath);
  if (!entry)
    throw new RetroError(
      "bad-program",
      "caller",
      `Names that start with a dot stay off drive C. Rename ${name}.`,
    );
  const warnings: string[] = [];
  if (executable.format === "com" && /\.exe$/i.test(name))
    warnings.push(`${name} has no MZ header, so it runs as a COM file, as on DOS.`);
  if (executable.format === "exe" && /\.com$/i.test(name))
    warnings.push(`${name} has an MZ header, so it runs as an EXE file, as on DOS.`);
  if (executable.missingBytes)
    warnings.push(
      `${name} may be truncated: the last ${executable.missingBytes} of the bytes that its header describes are missing.`,
    );
  if (leftOut.length > 0) {
    const more = leftOut.length > MAX_NAMES_SHOWN ? ` and ${leftOut.length - MAX_NAMES_SHOWN} more` : "";
    warnings.push(`Left off drive C: ${leftOut.slice(0, MAX_NAMES_SHOWN).join(", ")}${more}.`);
  }
  return { ...executable, hostPath, dosName: entry.dosPath, drive, warnings };
}

/** The same program on another drive, where its file may come from another place. */
export async function withDrive(
  program: HostProgram,
  drive: DriveEntry[],
  moreWarnings: string[],
): Promise<HostProgram> {
  const { hostPath, dosName } = program;
  const source = drive.find(({ dosPath }) => dosPath === dosName);
  if (!source || source.isFolder)
    throw new RetroError("not-found", "caller", `${dosName} has been deleted from that drive.`);
  const warnings = [...program.warnings, ...moreWarnings];
  return { ...(await inspect(basename(hostPath), source.hostPath)), hostPath, dosName, drive, warnings };
}

async function inspect(name: string, path: string): Promise<Executable> {
  return inspectExecutable(name, await readUserFile(path, MAX_DRIVE_BYTES));
}

async function locate(path: string): Promise<string> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
  const folder = isFolder ? path : dirname(path);
  const names = await readdir(folder).catch((): string[] => []);
  if (!isFolder && names.includes(basename(path))) return path;

  const programs = names.filter((name) => /^[^.].*\.(com|exe)$/i.test(name));
  const fold = (name: string): string => name.normalize("NFC").toLowerCase();
  const [match, rival] = isFolder ? programs : names.filter((name) => fold(name) === fold(basename(path)));
  if (match !== undefined && rival === undefined) return join(folder, match);
  const problem = isFolder
    ? `${path} is a folder; name the program to run.`
    : rival === undefined
      ? `${path} does not exist.`
      : `${path} could be ${match} or ${rival}; give its exact name.`;
  const choice = programs.length > 0 ? ` Programs in that folder: ${programs.slice(0, 20).join(", ")}.` : "";
  throw new RetroError("not-found", "caller", problem + choice);
}
