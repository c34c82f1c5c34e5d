import { hex, joinNotes, RetroError } from "@retro/core";
import {
  describeMode,
  listSprites,
  paletteColors,
  type RenderOptions,
  render,
  toPng,
  type Vdp,
  vramNeeded,
} from "@retro/msx-video";
import type { Machine } from "./machine.js";
import { modeName } from "./screen.js";

/** Three digits from 0 to 7 as in `"707"`, or red, green and blue. */
export type Color = string | readonly number[];

export interface ScreenshotOptions extends RenderOptions {
  /** Sixteen colours to draw with instead of the machine's. */
  palette?: readonly Color[] | undefined;
}

export interface Screenshot {
  png: Buffer;
  width: number;
  height: number;
  mode: string;
  page: number;
  note: string | undefined;
}

export interface VdpReport {
  chip: string;
  mode: string;
  name: string;
  width: number;
  height: number;
  display_enabled: boolean;
  page: number;
  /** R#0 upwards. */
  registers: string[];
  tables: Record<string, string>;
  palette: string[];
  sprite_settings: object | undefined;
  sprites: object[];
}

const REGISTER_COUNTS = { TMS99x8: 8, V9938: 47, V9958: 47 };

export async function takeScreenshot(machine: Machine, options: ScreenshotOptions = {}): Promise<Screenshot> {
  const palette = options.palette && paletteBytes(options.palette);
  const { vdp, vram, note, warning } = await machine.captureVideo((state) => vramNeeded(state, options));
  const mode = describeMode(vdp);
  return {
    ...toPng(render(palette ? { ...vdp, palette } : vdp, vram, options)),
    mode: modeName(mode),
    page: options.page ?? mode.page,
    note: joinNotes(
      mode.displayEnabled ? note : "The display is switched off, so it shows only the backdrop.",
      warning,
    ),
  };
}

export async function describeVdp(machine: Machine): Promise<VdpReport> {
  const { vdp, vram } = await machine.captureVideo((state: Vdp) => vramNeeded(state));
  const mode = describeMode(vdp);
  const tables = Object.entries(mode.tables).map(([name, address]) => [
    name.replace(/[A-Z]/, (capital) => `_${capital.toLowerCase()}`),
    hex(address, 4),
  ]);
  return {
    chip: vdp.chip,
    mode: modeName(mode),
    name: mode.name,
    width: mode.width,
    height: mode.height,
    display_enabled: mode.displayEnabled,
    page: mode.page,
    registers: [...vdp.registers.subarray(0, REGISTER_COUNTS[vdp.chip])].map((value) => hex(value, 2)),
    tables: Object.fromEntries(tables),
    palette: paletteColors(vdp),
    sprite_settings: mode.sprites,
    sprites: mode.sprites?.enabled && mode.displayEnabled ? listSprites(vdp, vram) : [],
  };
}

/** Levels are 0 to 7, unless one is higher: then all are 0 to 255. */
function paletteBytes(colors: readonly Color[]): Uint8Array {
  const levels = colors.map((color) => {
    if (typeof color !== "string") return color;
    return /^[0-7]{3}$/.test(color) ? [...color].map(Number) : [];
  });
  const highest = Math.max(...levels.flat());
  if (levels.length !== 16 || levels.some((color) => color.length !== 3) || highest > 255) {
    throw new RetroError(
      "bad-palette",
      "caller",
      'A palette has 16 colours, each like "707" or [7, 0, 7], or with levels up to 255.',
    );
  }
  const scale = (level = 0): number => (highest > 7 ? Math.round((level * 7) / 255) : level);
  return Uint8Array.from(
    levels.flatMap(([red, green, blue]) => [(scale(red) << 4) | scale(blue), scale(green)]),
  );
}
