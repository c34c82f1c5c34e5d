import { access, constants, mkdtemp, open, readFile, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, join, resolve } from "node:path";
import { type OwnedChild, RetroError, spawnOwned, TIMED_OUT, within } from "@retro/core";

export interface RunOptions {
  origin: number;
  /** Where `include` and `incbin` look for files. */
  includeFolder?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  signal?: AbortSignal | undefined;
}

export interface Run {
  /** A phrase such as "exited with status 1", or undefined after success. */
  failure: string | undefined;
  messages: string;
  code: Buffer;
  listing: string;
  labels: string;
}

/** The name that z80asm's messages give to the source. No file that a user includes is likely to have it. */
export const SOURCE_FILE = "~source.asm";
const FILES = {
  origin: "~origin.asm",
  code: "~code",
  listing: "~listing",
  labels: "~labels",
  messages: "~log",
};
const DEADLINE_MS = 10_000;
const WATCH_INTERVAL_MS = 10;
const MAX_OUTPUT_BYTES = 8 << 20;

/** The path of `Z80ASM`, or else of `z80asm` on the `PATH`. */
export async function findAssembler(env: NodeJS.ProcessEnv = process.env): Promise<string | undefined> {
  const command = env.Z80ASM || "z80asm";
  const folders = basename(command) === command ? (env.PATH ?? env.Path ?? "").split(delimiter) : ["."];
  const names = process.platform === "win32" ? [`${command}.exe`, command] : [command];
  for (const path of folders
    .filter(Boolean)
    .flatMap((folder) => names.map((name) => resolve(folder, name)))) {
    try {
      await access(path, constants.X_OK);
      if ((await stat(path)).isFile()) return path;
    } catch {
      // Not in this folder.
    }
  }
  return undefined;
}

export function assemblyFailed(message: string): RetroError {
  return new RetroError("assembly-failed", "caller", message);
}

/** Runs z80asm once in a scratch folder and collects all that it wrote. */
export async function runZ80asm(source: string, options: RunOptions): Promise<Run> {
  const { origin, includeFolder, env = process.env, signal } = options;
  const executable = await findAssembler(env);
  if (executable === undefined) throw missing(env);
  const folder = await mkdtemp(join(tmpdir(), "retro-z80asm-"));
  await writeFile(join(folder, FILES.origin), ` org ${origin}\n`);
  await writeFile(join(folder, SOURCE_FILE), `${source}\n`);
  const args = [
    "-i",
    FILES.origin,
    "-i",
    SOURCE_FILE,
    "-o",
    FILES.code,
    `-l${FILES.listing}`,
    `-L${FILES.labels}`,
  ];
  if (includeFolder !== undefined) args.push("-I", resolve(includeFolder));
  const log = await open(join(folder, FILES.messages), "w");
  const child = await spawnOwned(executable, args, {
    cwd: folder,
    env,
    stdio: ["ignore", "ignore", log.fd],
    scratchFolder: folder,
  }).finally(() => log.close());
  try {
    const ending = await watch(child, folder, signal);
    // After an error z80asm deletes some of its files.
    const read = (name: string): Promise<Buffer> => readFile(join(folder, name)).catch(() => Buffer.alloc(0));
    return {
      failure: child.process.exitCode === 0 ? undefined : ending,
      messages: String(await read(FILES.messages)),
      code: await read(FILES.code),
      listing: String(await read(FILES.listing)),
      labels: String(await read(FILES.labels)),
    };
  } finally {
    await child.kill();
  }
}

/** Waits for the end, but not for a runaway `ds` or macro to fill the disk. */
async function watch(child: OwnedChild, folder: string, signal: AbortSignal | undefined): Promise<string> {
  const advice = "Look for a huge ds or incbin, or macros that call each other.";
  for (const deadline = Date.now() + DEADLINE_MS; Date.now() < deadline; ) {
    const ending = await within(child.ended, { signal, timeoutMs: WATCH_INTERVAL_MS });
    for (const name of Object.values(FILES)) {
      const file = await stat(join(folder, name)).catch(() => undefined);
      if (file && file.size > MAX_OUTPUT_BYTES) {
        throw assemblyFailed(`z80asm was stopped after writing ${MAX_OUTPUT_BYTES >> 20} MB. ${advice}`);
      }
    }
    if (ending !== TIMED_OUT) return ending;
  }
  throw assemblyFailed(`z80asm did not finish within ${DEADLINE_MS / 1000} s. ${advice}`);
}

function missing(env: NodeJS.ProcessEnv): RetroError {
  const cause = env.Z80ASM ? `Z80ASM names ${env.Z80ASM}, which is not a program` : "z80asm is not installed";
  return new RetroError(
    "assembler-not-found",
    "host",
    `${cause}. Install z80asm 1.8 (Debian, Ubuntu: apt-get install z80asm; macOS: brew install z80asm), or set Z80ASM to its path.`,
  );
}
