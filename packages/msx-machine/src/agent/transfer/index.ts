import { basename } from "node:path";
import { hex, readUserFile } from "@retro/core";
import {
  type AgentClient,
  type Compression,
  type DirectoryEntry,
  type Encoding,
  type Launch,
  listDirectory,
  msxPath,
  receiveFile,
  removeFile,
  type SessionOptions,
  sendFile,
  type TransferResult,
} from "@retro/msx-wire";
import { unfinishedIds, withJournal } from "./journal.js";
import { PartialFile } from "./partial-file.js";

/** The file is held in memory. This much takes over an hour on the fastest line. */
const MAX_PUT_BYTES = 64 * 1024 * 1024;

export type TransferOptions = Pick<SessionOptions, "signal" | "timeoutMs" | "onProgress">;

interface CopyOptions extends TransferOptions {
  msxPath: string;
  /** Go on from where an earlier attempt stopped. Default: true. */
  resume?: boolean | undefined;
  overwrite?: boolean | undefined;
}

/** With `localPath`, an `msxPath` that ends in a drive or a separator gets the local file's name. */
export type PutOptions = CopyOptions & { compression?: Compression | undefined } & (
    | { localPath: string }
    | { data: Uint8Array }
  );

export interface GetOptions extends CopyOptions {
  localPath: string;
}

export interface CopyReport {
  msxPath: string;
  size: number;
  crc32: string;
  encoding: Encoding;
  wireBytes: number;
  /** How many of `wireBytes` an earlier attempt had already moved. */
  resumedFrom: number;
  seconds: number;
}

export async function putFile(
  client: AgentClient,
  launch: Launch,
  stateDir: string,
  options: PutOptions,
): Promise<CopyReport> {
  const startMs = performance.now();
  const given = options.msxPath.trim();
  const path = msxPath(
    "localPath" in options && /[:\\/]$/.test(given) ? given + basename(options.localPath) : given,
  );
  const data = "data" in options ? options.data : await readUserFile(options.localPath, MAX_PUT_BYTES);
  const { compression, overwrite, resume = true } = options;
  const session = await sessionOptions(launch, stateDir, options);
  const result = await withJournal(
    { stateDir, destination: `msx:${path}`, msxPath: path, resume },
    (journal) => sendFile(client, path, data, { ...session, ...journal, compression, overwrite }),
  );
  return report(path, result, startMs);
}

export async function getFile(
  client: AgentClient,
  launch: Launch,
  stateDir: string,
  options: GetOptions,
): Promise<CopyReport & { localPath: string }> {
  const startMs = performance.now();
  const path = msxPath(options.msxPath);
  const { localPath, overwrite = false, resume = true } = options;
  const partial = await PartialFile.beside(localPath, overwrite);
  const session = await sessionOptions(launch, stateDir, options);
  const result = await withJournal(
    { stateDir, destination: `host:${partial.target}`, msxPath: path, resume },
    async (journal) => {
      const received = await receiveFile(client, path, partial, { ...session, ...journal });
      await partial.publish();
      return received;
    },
  );
  return { ...report(path, result, startMs), localPath };
}

export async function listFiles(
  client: AgentClient,
  launch: Launch,
  stateDir: string,
  options: TransferOptions & { msxPath?: string | undefined } = {},
): Promise<{ entries: DirectoryEntry[] }> {
  const session = await sessionOptions(launch, stateDir, options);
  return { entries: await listDirectory(client, options.msxPath ?? "", session) };
}

export async function deleteFile(
  client: AgentClient,
  launch: Launch,
  stateDir: string,
  options: TransferOptions & { msxPath: string },
): Promise<{ msxPath: string }> {
  const path = msxPath(options.msxPath);
  await removeFile(client, path, await sessionOptions(launch, stateDir, options));
  return { msxPath: path };
}

async function sessionOptions(
  launch: Launch,
  stateDir: string,
  options: TransferOptions,
): Promise<SessionOptions> {
  const { signal, timeoutMs, onProgress } = options;
  return { launch, signal, timeoutMs, onProgress, abandoned: await unfinishedIds(stateDir) };
}

function report(path: string, { final, ...rest }: TransferResult, startMs: number): CopyReport {
  const seconds = Math.round((performance.now() - startMs) / 10) / 100;
  return { msxPath: path, size: final.size, crc32: hex(final.crc, 8).toLowerCase(), ...rest, seconds };
}
