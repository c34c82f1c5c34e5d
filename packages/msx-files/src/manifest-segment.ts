import { createHash } from "node:crypto";
import { realpath } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { hex, messageOf, parseHexBytes, readUserFile } from "@retro/core";
import { type Segment, SPACE_SIZES } from "./application-types.js";
import type { JsonNode } from "./json-node.js";

const SOURCES = ["hex", "data_hex", "base64", "data_base64", "file", "fill"];
const MAX_BYTES = SPACE_SIZES.vram;

export async function readSegment(node: JsonNode): Promise<Segment> {
  node.allowOnly(["space", "address", ...SOURCES, "length", "sha256"]);
  const space = node.get("space").choice(["ram", "vram"]);
  const size = SPACE_SIZES[space];
  const address = node.get("address").integer(0, size - 1);
  const data = await payload(node);
  if (data.length === 0) throw node.refuse("has no bytes");
  const length = node.get("length");
  if (length.present && length.integer(1, MAX_BYTES) !== data.length) {
    throw length.refuse(`the data has ${data.length} bytes`);
  }
  if (address + data.length > size) {
    throw node.refuse(
      `${data.length} bytes from ${hex(address, 4)}h run past the ${size / 1024} KB of ${space.toUpperCase()}`,
    );
  }
  const wanted = node.get("sha256");
  const digest = createHash("sha256").update(data).digest("hex");
  if (wanted.present && wanted.text().trim().toLowerCase() !== digest) {
    throw wanted.refuse(`does not match the data, whose SHA-256 is ${digest}`);
  }
  return { space, address, data };
}

async function payload(segment: JsonNode): Promise<Buffer> {
  const given = SOURCES.filter((key) => segment.get(key).present);
  const [key] = given;
  if (key === undefined || given.length > 1) {
    throw segment.refuse(
      `needs exactly one of hex, base64, file and fill, and has ${given.join(" and ") || "none"}`,
    );
  }
  const node = segment.get(key);
  if (key === "fill") return fill(node, segment);
  const text = node.text();
  try {
    if (key === "file") return await readInside(dirname(node.file), text);
    return key.endsWith("hex") ? parseHexBytes(text) : Buffer.from(atob(text), "latin1");
  } catch (cause) {
    throw node.refuse(key.endsWith("base64") ? "is not base64" : messageOf(cause));
  }
}

function fill(node: JsonNode, segment: JsonNode): Buffer {
  if (node.isObject) node.allowOnly(["value", "length"]);
  const [value, length] = node.isObject
    ? [node.get("value"), node.get("length")]
    : [node, segment.get("length")];
  return Buffer.alloc(length.integer(1, MAX_BYTES), value.integer(0, 0xff));
}

async function readInside(folder: string, name: string): Promise<Buffer> {
  const root = await realpath(folder);
  const named = resolve(root, name.replaceAll("\\", "/"));
  const real = await realpath(named).catch(() => named);
  const route = relative(root, real);
  if (isAbsolute(route) || route.split(sep)[0] === "..") {
    throw new Error(`${name} leads outside the manifest's folder. Copy the file into it`);
  }
  return readUserFile(real, MAX_BYTES);
}
