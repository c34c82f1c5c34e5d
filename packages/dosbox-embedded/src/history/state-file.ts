// A saved state: one line of JSON that names it, then the deflated V8 serialisation of its content.

import { deserialize, serialize } from "node:v8";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { RetroError } from "@retro/core";
import { QmpFields } from "@retro/qmp";
import { sha256 } from "../emulator/sha256.js";
import type { Passage } from "./timeline.js";

const FORMAT = "dosbox-embedded state";
/** Raise this with any change to what a state holds, or to how the machine runs on from one. */
const VERSION = 2;
const MAX_HEADER_BYTES = 1024;
const SHOWN_DIGITS = 12;

/** What a state must have in common with the machine that loads it. */
export interface Origin {
  program: string;
  programSha256: string;
  /** A digest of DOSBox as it is patched. */
  build: string;
}

export interface StateContent<Effect> extends Passage<Effect> {
  moment: number;
  psp: number | undefined;
  fingerprint: string;
}

export function encodeState<Effect>(origin: Origin, content: StateContent<Effect>): Buffer {
  const body = deflateRawSync(serialize(content), { level: 1 });
  const header = { format: FORMAT, version: VERSION, ...origin, sha256: sha256(body) };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), body]);
}

export function decodeState<Effect>(origin: Origin, state: Buffer): StateContent<Effect> {
  const headerEnd = state.subarray(0, MAX_HEADER_BYTES).indexOf("\n");
  const header = readHeader(state.toString("utf8", 0, headerEnd));
  const short = (digest: string): string => digest.slice(0, SHOWN_DIGITS);
  const describe = ({ program, programSha256 }: Origin): string =>
    `${program} (SHA-256 ${short(programSha256)})`;
  if (header.version !== VERSION)
    refuse(`The state has format version ${header.version}, and this emulator reads version ${VERSION}.`);
  if (header.build !== origin.build)
    refuse(
      `The state is from another emulator build, ${short(header.build)}. This one is ${short(origin.build)}.`,
    );
  if (header.program !== origin.program || header.programSha256 !== origin.programSha256)
    refuse(`The state is of another program, ${describe(header)}. This one is ${describe(origin)}.`);
  const body = state.subarray(headerEnd + 1);
  if (sha256(body) !== header.sha256)
    refuse(`The state of ${header.program} is damaged: its checksum is wrong.`);
  return deserialize(inflateRawSync(body));
}

function readHeader(line: string): Origin & { version: number; sha256: string } {
  try {
    const fields = new QmpFields(JSON.parse(line));
    fields.choice("format", [FORMAT]);
    return {
      version: fields.integer("version"),
      program: fields.text("program"),
      programSha256: fields.text("programSha256"),
      build: fields.text("build"),
      sha256: fields.text("sha256"),
    };
  } catch {
    return refuse("That is not a state of the embedded emulator, or its start is damaged.");
  }
}

function refuse(reason: string): never {
  throw new RetroError("bad-state", "caller", `${reason} Nothing was changed.`);
}
