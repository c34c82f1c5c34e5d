// openMSX's own state is XML that names the files it needs by their paths on the machine that saved it.
import { RetroError } from "@retro/core";
import type { Origin } from "../media/origin.js";

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const ROM = /<rom(?: [^>]*)?(?<!\/)>(.*?)<\/rom>/gs;
const FILE_NAME = /<original>[^<]*<\/original>\s*<resolved>([^<]+)<\/resolved>/g;
const PLACEHOLDER = /\{\{FILE_(\d+)\}\}/g;

const escaped = (text: string): string => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const unescaped = (text: string): string =>
  text.replace(/&(#?)(\w+);/g, (entity, mark: string, name: string) =>
    mark ? String.fromCodePoint(Number(`0${name}`)) : (ENTITIES[name] ?? entity),
  );

function textsOf(xml: string, tag: string): string[] {
  return [...xml.matchAll(new RegExp(`<${tag}>([^<]+)</${tag}>`, "g"))].map(([, text = ""]) =>
    unescaped(text),
  );
}

/** A file that a state needs. */
export interface Need {
  kind: Origin["kind"];
  /** Where it was. A machine's own ROM may have only names and a SHA-1. */
  path: string | undefined;
  names: string[];
  sha1: string | undefined;
  isPatched?: boolean;
}

export function machineOf(xml: string): string {
  return textsOf(xml, "name")[0] ?? "MSX";
}

/** Lists the files that a state needs, and puts `{{FILE_0}}` and so on in place of their paths. */
export function takeOutPaths(original: string): { xml: string; needs: Need[] } {
  const needs: Need[] = [];
  const placeholder = (need: Need): string => {
    const known = need.path === undefined ? -1 : needs.findIndex(({ path }) => path === need.path);
    return `{{FILE_${known < 0 ? needs.push(need) - 1 : known}}}`;
  };
  const file = (kind: Need["kind"], text: string): string =>
    placeholder({ kind, path: unescaped(text), names: [], sha1: undefined });

  const withRoms = original.replace(ROM, (whole, content: string) => {
    const [[path], [sha1], names] = [
      textsOf(content, "resolvedFilename"),
      textsOf(content, "resolvedSha1"),
      textsOf(content, "filename"),
    ];
    if (content.includes("<firstblock>") || !(path ?? sha1)) return whole;
    const isCartridge = path !== undefined && !content.includes("<sha1>") && path.endsWith(names[0] ?? "\0");
    const name = placeholder({
      kind: isCartridge ? "cartridge" : "other",
      path,
      names,
      sha1,
      isPatched: content.includes("<ips>"),
    });
    const rest = content
      .replace(/<resolvedFilename>[^<]*<\/resolvedFilename>/, "")
      .replace(/(?<=<filename>)[^<]+/, (text) => (isCartridge ? name : text))
      .replace(/(?<=<ips>)[^<]+/g, (text) => file("other", text));
    return whole.replace(content, () => `<resolvedFilename>${name}</resolvedFilename>${rest}`);
  });
  const xml = withRoms
    .replace(FILE_NAME, (whole, text: string, at: number) => {
      const [before, after] = [withRoms.slice(at - 200, at), withRoms.slice(at + whole.length).slice(0, 200)];
      const isDisk = /<disk>\s*<filename>\s*$/.test(before) || /^\s*<\/filename>\s*<tthsum>/.test(after);
      const name = file(isDisk ? "disk" : /<casImage>\s*$/.test(before) ? "tape" : "other", text);
      return `<original>${name}</original><resolved>${name}</resolved>`;
    })
    // A cartridge is named after its file.
    .replace(/(?<=<name>)[^<]*[\\/][^<]*(?=<\/name>)/g, (text) => {
      const index = needs.findIndex(({ path }) => path === unescaped(text).replace(/ \(\d+\)$/, ""));
      return index < 0 ? text : `{{FILE_${index}}}`;
    });
  return { xml, needs };
}

/** A state that came from someone else must not lead openMSX to the user's files. */
export function checkSelfContained(xml: string): void {
  const named = ["resolved", "resolvedFilename", "ips"].flatMap((tag) => textsOf(xml, tag));
  const folders = [...xml.matchAll(/<savePaths>(.*?)<\/savePaths>/gs)].flatMap(([, list = ""]) =>
    textsOf(list, "item").map((folder) => folder.replace(/^\{\{USER_OPENMSX\}\}\/persistent\//, "")),
  );
  const outside =
    named.find((path) => !/^\{\{FILE_\d+\}\}$/.test(path)) ??
    [...folders, ...textsOf(xml, "sramname")].find((path) =>
      /^(?:[\\/~]|\w:|\{\{)|(?:^|[\\/])\.\.(?:[\\/]|$)/.test(path),
    );
  if (outside !== undefined)
    throw new RetroError("bad-state", "caller", `The state refers to ${outside}, which is not part of it.`);
}

/** Puts paths back, and gives each floppy that has no patch the empty one. */
export function putInPaths(xml: string, paths: readonly string[], emptyPatch: string): string {
  const patch = `<item><original>${escaped(emptyPatch)}</original><resolved>${escaped(emptyPatch)}</resolved></item>`;
  return xml
    .replace(
      /(?<=\}\}<\/resolved>\s*<\/filename>\s*<extra\/>\s*<\/disk>\s*)<patches\/>/g,
      () => `<patches>${patch}</patches>`,
    )
    .replace(PLACEHOLDER, (_, index: string) => escaped(paths[Number(index)] ?? ""));
}
