import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { writeFileSet } from "@retro/core";
import manifest from "../../../package.json" with { type: "json" };
import { ASSETS } from "../../assets.js";
import { readme } from "./readme.js";
import { configureRom, encodeVersion, type RomOptions } from "./rom.js";

/** See firmware/msx/com/head.asm. */
const VERSION_OFFSET = 2;

/** MSXAI.COM or BADINIT.COM, showing `version`. They take their settings from the command line. */
export function dosProgram(name: "MSXAI.COM" | "BADINIT.COM", version = manifest.version): Buffer {
  const image = readFileSync(new URL(`firmware/${name}`, ASSETS));
  image.set(encodeVersion(version), VERSION_OFFSET);
  return image;
}

/** All that goes to a real MSX, by name. The checksums are in the form that `sha256sum -c` reads. */
function firmwareFiles(options: RomOptions): Map<string, Buffer> {
  const { version = manifest.version } = options;
  const files = new Map([
    ["MSXAI.COM", dosProgram("MSXAI.COM", version)],
    ["MSXAI.ROM", configureRom(options)],
    ["BADINIT.COM", dosProgram("BADINIT.COM", version)],
    ["README.TXT", Buffer.from(readme(version, options))],
  ]);
  const sums = [...files].map(
    ([name, data]) => `${createHash("sha256").update(data).digest("hex")} *${name}\n`,
  );
  return files.set("SHA256.SUM", Buffer.from(sums.join("")));
}

/** Returns the names. Nothing is written if one of them is taken by a different file, unless `overwrite`. */
export async function writeFirmware(
  folder: string,
  options: RomOptions & { overwrite?: boolean | undefined } = {},
): Promise<string[]> {
  const files = firmwareFiles(options);
  await writeFileSet(folder, files, options.overwrite);
  return [...files.keys()];
}
