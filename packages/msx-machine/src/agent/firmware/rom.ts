import { readFileSync } from "node:fs";
import { badArgument } from "@retro/core";
import { DEFAULT_PORT, keyBytes } from "@retro/msx-wire";
import manifest from "../../../package.json" with { type: "json" };
import { ASSETS } from "../../assets.js";

/** In the order of the firmware's numbers for them. */
export const ROM_DRIVERS = ["8251", "16c550", "unapi"] as const;
export const ROM_MODES = ["resident", "monitor"] as const;

export interface RomOptions {
  /** Default: 8251. */
  driver?: (typeof ROM_DRIVERS)[number] | undefined;
  /** Default: resident. */
  mode?: (typeof ROM_MODES)[number] | undefined;
  /** Where the UNAPI driver listens. Default: 6603. */
  port?: number | undefined;
  /** The 16C550's rate: 57600, the default, or 115200. */
  baud?: number | undefined;
  /** What a host must prove that it has. Default: none. */
  key?: string | undefined;
  /** Whether the idle monitor shows each request and the host's label. */
  debug?: boolean | undefined;
  /** Shown at start and in the hello. Default: this package's. */
  version?: string | undefined;
}

/** Offsets in the image: see firmware/msx/rom/cartridge.asm. */
const AT = { mode: 24, driver: 25, divisor: 26, port: 27, key: 29, version: 45, debug: 48 };
const TOP_BAUD = 115200;
const DEFAULT_BAUD = 57600;
/** UNAPI takes 65535 to mean any port. */
const LAST_PORT = 65534;

/** The image of MSXAI.ROM with its settings filled in. */
export function configureRom(options: RomOptions = {}): Buffer {
  const { driver = "8251", mode = "resident", key, version = manifest.version } = options;
  const { port = DEFAULT_PORT, baud = DEFAULT_BAUD } = options;
  if (options.port !== undefined && driver !== "unapi")
    throw badArgument("Only the unapi driver has a port.");
  if (options.baud !== undefined && driver !== "16c550") {
    throw badArgument("Only the 16c550 driver has a choice of baud rate.");
  }
  if (!Number.isInteger(port) || port < 1 || port > LAST_PORT) {
    throw badArgument(`The port must be from 1 to ${LAST_PORT}, not ${port}.`);
  }
  if (baud !== DEFAULT_BAUD && baud !== TOP_BAUD) {
    throw badArgument(`The baud rate must be ${DEFAULT_BAUD} or ${TOP_BAUD}, not ${baud}.`);
  }

  const image = readFileSync(new URL("firmware/MSXAI.ROM", ASSETS));
  image[AT.mode] = ROM_MODES.indexOf(mode);
  image[AT.driver] = ROM_DRIVERS.indexOf(driver);
  image[AT.divisor] = TOP_BAUD / baud;
  image.writeUInt16LE(port, AT.port);
  if (key !== undefined) image.set(keyBytes(key), AT.key);
  image.set(encodeVersion(version), AT.version);
  image[AT.debug] = options.debug ? 1 : 0;
  return image;
}

/** The three bytes in which the firmware holds a version. A prerelease suffix is left out. */
export function encodeVersion(version: string): Uint8Array {
  const parts = /^(\d+)\.(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number);
  if (!parts || parts.some((part) => part > 255)) {
    throw badArgument(`The firmware's version must be three numbers up to 255, not ${version}.`);
  }
  return Uint8Array.from(parts);
}
