import { hex, messageOf } from "@retro/core";
import {
  badApplication,
  type Contents,
  type Entry,
  type Mapper,
  type Segment,
  SPACE_SIZES,
} from "./application-types.js";
import { JsonNode } from "./json-node.js";
import { readSegment } from "./manifest-segment.js";

const FORMAT = "msx-ai-app-v1";
const MAX_ITEMS = 1024;

export async function readManifest(file: Buffer, path: string): Promise<Contents> {
  const root = new JsonNode(parseJson(file, path), path);
  // The format comes first: a later version's keys are not mistakes.
  if (root.isObject) root.get("format").choice([FORMAT]);
  root.allowOnly(["format", "name", "segments", "entry", "requires", "mapper", "metadata"]);
  const [name, requires] = [root.get("name"), root.get("requires")];
  return {
    ...(name.present && { name: name.text() }),
    segments: await readSegments(root.get("segments")),
    entry: readEntry(root.get("entry")),
    requires: requires.present ? requires.items(MAX_ITEMS).map((item) => item.text()) : [],
    mapper: readMapper(root.get("mapper")),
  };
}

function parseJson(file: Buffer, path: string): unknown {
  const text = new TextDecoder().decode(file);
  try {
    return JSON.parse(text);
  } catch (cause) {
    const reason = messageOf(cause).replace(
      /at position (\d+).*/,
      (_, position) => `on line ${text.slice(0, Number(position)).split("\n").length}`,
    );
    throw badApplication(path, `is not JSON in UTF-8: ${reason}`);
  }
}

async function readSegments(list: JsonNode): Promise<Segment[]> {
  const segments: Segment[] = [];
  for (const node of list.items(MAX_ITEMS)) {
    const segment = await readSegment(node);
    const clash = segments.findIndex((earlier) => overlap(earlier, segment));
    if (clash >= 0) {
      const last = segment.address + segment.data.length - 1;
      throw node.refuse(`${hex(segment.address, 4)}h to ${hex(last, 4)}h overlaps ${list.path}[${clash}]`);
    }
    segments.push(segment);
  }
  if (segments.length === 0) throw list.refuse("needs at least one segment");
  return segments;
}

function overlap(a: Segment, b: Segment): boolean {
  return (
    a.space === b.space && a.address < b.address + b.data.length && b.address < a.address + a.data.length
  );
}

function readEntry(node: JsonNode): Entry | undefined {
  if (!node.present || (typeof node.value === "string" && node.choice(["none"]))) return undefined;
  node.allowOnly(["mode", "address"]);
  const mode = node.get("mode").choice(["none", "call", "run"]);
  const address = node.get("address");
  if (mode === "none" && !address.present) return undefined;
  return { mode, address: address.integer(0, SPACE_SIZES.ram - 1) };
}

function readMapper(node: JsonNode): Mapper | undefined {
  if (!node.present) return undefined;
  if (!node.isObject) return node.text();
  return Object.fromEntries(node.keys().map((key) => [key, setting(node.get(key))]));
}

function setting(node: JsonNode): string | number | boolean {
  const { value } = node;
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") return value;
  throw node.expected("text, a number or a boolean");
}
