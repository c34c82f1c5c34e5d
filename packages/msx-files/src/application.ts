import { basename, extname, join, parse } from "node:path";
import { type Application, type ApplicationFormat, badApplication } from "./application-types.js";
import { hasBloadHeader, isScreenDump, readBload, readCom } from "./binaries.js";
import { readImage } from "./image-file.js";
import { readManifest } from "./manifest.js";
import { hasRomHeader, readRom } from "./rom.js";

export type { ApplicationFormat, Entry } from "./application-types.js";

const READERS = { manifest: readManifest, com: readCom, bload: readBload, "flat-rom": readRom };
const EXTENSIONS = new Map<string, ApplicationFormat>([
  [".json", "manifest"],
  [".msxapp", "manifest"],
  [".com", "com"],
  [".rom", "flat-rom"],
  [".mx1", "flat-rom"],
  [".mx2", "flat-rom"],
]);

/** Reads and checks a whole application, so that loading it cannot fail half-way on account of the file. */
export async function readApplication(path: string, format?: ApplicationFormat): Promise<Application> {
  const { data: file, name } = await readImage(path, format === "flat-rom" ? "cartridge" : "program");
  // The readers go by the extension, and name the file in their messages.
  const source = name === basename(path) ? path : join(path, name);
  if (file.length === 0) throw badApplication(path, "is empty");
  const chosen = format ?? detect(file, source);
  const contents = await READERS[chosen](file, chosen === "manifest" ? path : source);
  return { format: chosen, name: parse(name).name, requires: [], mapper: undefined, ...contents };
}

function detect(file: Buffer, path: string): ApplicationFormat {
  const extension = extname(path).toLowerCase();
  const named = isScreenDump(path) ? "bload" : EXTENSIONS.get(extension);
  if (named) return named;
  if (extension === ".dsk" || extension === ".cas") {
    throw badApplication(path, "is a disk or tape image. Insert it as media");
  }
  const fitting: ApplicationFormat[] = [];
  if (hasBloadHeader(file)) fitting.push("bload");
  if (hasRomHeader(file)) fitting.push("flat-rom");
  if (/^\s*\{\s*"/.test(file.toString("utf8", 0, 256))) fitting.push("manifest");
  const [only, other] = fitting;
  if (only && !other) return only;
  if (only) throw badApplication(path, `could be ${only} or ${other}. Give the format`);
  if (extension === ".bas") throw badApplication(path, "is a BASIC program. Run it as BASIC");
  throw badApplication(
    path,
    "has no BLOAD header (FE), no cartridge header (AB) and no telling extension. Give the format com for an MSX-DOS program, or list raw bytes with their address in a manifest",
  );
}
