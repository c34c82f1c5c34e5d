import { createHash } from "node:crypto";
import { RetroError, sha256 } from "@retro/core";
import { QmpFields } from "@retro/qmp";

const DIGEST_LENGTH = 64;
export const MAX_STATE_BYTES = 512 * 1024 * 1024;

/** Every version up to this one is read. */
export interface Format {
  name: string;
  version: number;
}

export const STATE_FILE: Format = { name: "dosbox-mcp state", version: 1 };

export function badState(problem: string): RetroError {
  return new RetroError("bad-state", "caller", `${problem} The machine is unchanged.`);
}

/** Three lines and the bytes: the format with its version, a SHA-256 of the rest, and facts as JSON. */
export function seal({ name, version }: Format, facts: object, ...body: Buffer[]): Buffer {
  const rest = [Buffer.from(`${JSON.stringify(facts)}\n`), ...body];
  const digest = rest.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
  return Buffer.concat([Buffer.from(`${name} ${version}\n${digest}\n`), ...rest]);
}

export function unseal(format: Format, sealed: Buffer): { version: number; facts: QmpFields; body: Buffer } {
  const [line = "", name, digits] = /^(.+) (\d+)\n/.exec(sealed.toString("latin1", 0, DIGEST_LENGTH)) ?? [];
  if (name !== format.name) throw badState(`That is not a saved state, which begins "${format.name}".`);
  const version = Number(digits);
  if (version > format.version) throw badState("The state is from a later release. Upgrade this one.");
  const digest = sealed.subarray(line.length).toString("latin1", 0, DIGEST_LENGTH);
  const rest = sealed.subarray(line.length + DIGEST_LENGTH + 1);
  if (digest !== sha256(rest)) throw badState("The state is damaged or cut short.");
  const end = rest.indexOf("\n");
  const facts = new QmpFields(JSON.parse(rest.toString("utf8", 0, end)));
  return { version, facts, body: rest.subarray(end + 1) };
}
