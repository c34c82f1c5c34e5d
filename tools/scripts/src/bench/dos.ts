import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { poll } from "@retro/core";
import {
  bootAgent,
  type DosboxPc,
  dosLines,
  fullScreen,
  gameScene,
  guestPrograms,
  hasDosbox,
  ISOLATE,
  RA_TSR,
  startBridge,
  startDosbox,
  startDosMcp,
} from "@retro/dos-bench";
import { noise } from "@retro/test-kit";
import type { TestClient } from "@retro/test-kit/client";
import { z } from "zod";
import { type Figure, median, medianMs, toolListSize } from "./figures.js";

const THIS_FILE = fileURLToPath(import.meta.url);
const [XT, AT_386] = [240, 6000];
const TRIES = 5;
const PICTURES = { "GAME.RAW": gameScene(), "NOISE.RAW": noise(64_000, "picture") };
const FILE = noise(0x1_0000, "file");
const PAGES = Array.from({ length: TRIES }, (_, page) => fullScreen(`${page}`));
const TURN_PAGE = dosLines(["@ECHO OFF", "AWAIT %1.GO", "TYPE %1.TXT", "ECHO.>%1.END"]);
const limit = z.number().optional();
const Figures = z.array(
  z.object({ name: z.string(), value: z.number(), unit: z.string(), atMost: limit, baseline: limit }),
);

export async function dosFigures(): Promise<Figure[]> {
  const own = await serverFigures();
  // The emulator needs a network namespace, which only a new process can have.
  const command = [ISOLATE, process.execPath, ...process.execArgv, THIS_FILE];
  const { stdout, stderr } = await promisify(execFile)("sh", command);
  process.stderr.write(stderr);
  return [...own, ...Figures.parse(JSON.parse(stdout))];
}

async function serverFigures(): Promise<Figure[]> {
  const starts: number[] = [];
  while (starts.length < TRIES) {
    const start = performance.now();
    const client = await startDosMcp({});
    starts.push(performance.now() - start);
    await client.close();
  }
  const client = await startDosMcp({});
  return [
    { name: "Start to the tool list", value: median(starts), unit: "ms", atMost: 400 },
    await toolListSize(client, 9).finally(client.close),
  ];
}

async function agentFigures(): Promise<Figure[]> {
  const slow = await onPc(XT, async (client, pc) => [
    seconds("Full text screen, 240 cycles", await textMs(client, pc), 1.2, 6.2),
    seconds("64 KB of noise down, 240 cycles, one try", await downloadMs(client, 1), undefined, 144),
  ]);
  return onPc(AT_386, async (client, pc) => [
    {
      name: "RA-TSR, resident",
      value: await residentBytes(pc),
      unit: "bytes",
      atMost: 16_384,
      baseline: 70_032,
    },
    ...slow,
    seconds("Full text screen, 6000 cycles", await textMs(client, pc), 0.1, 0.44),
    seconds("64 KB of noise down, 6000 cycles", await downloadMs(client, TRIES), 1.8, 8.2),
    seconds("64 KB of noise up (reference hangs), 6000 cycles", await uploadMs(client, pc), 1.8),
    seconds("Mode 13h, a game's scene, 6000 cycles", await pictureMs(client, "GAME.RAW"), 1.8, 8.6),
    seconds("Mode 13h, noise, 6000 cycles", await pictureMs(client, "NOISE.RAW"), 1.8, 8.6),
  ]);
}

function seconds(name: string, ms: number, atMost?: number, baseline?: number): Figure {
  return { name, value: ms / 1000, unit: "s", atMost, baseline };
}

async function onPc(
  cycles: number,
  measure: (client: TestClient, pc: DosboxPc) => Promise<Figure[]>,
): Promise<Figure[]> {
  const pages = PAGES.map((rows, page) => [`${page}.TXT`, dosLines(rows)]);
  const files = {
    ...guestPrograms("AWAIT", "FREE", "SHOW"),
    ...PICTURES,
    "REMOTE/DOWN.BIN": FILE,
    "TURN.BAT": TURN_PAGE,
    ...Object.fromEntries(pages),
  };
  const agent = { ...RA_TSR, command: `FREE > BEFORE\n${RA_TSR.command}\nFREE > AFTER` };
  const pc = await bootAgent(startDosbox, agent, { cycles, files });
  const client = await startBridge(pc.address);
  try {
    await client.call("dos_wait_for", { until: "stable" });
    return await measure(client, pc);
  } finally {
    await client.close();
    await pc.stop();
  }
}

/** What the next program no longer gets. */
async function residentBytes({ driveC }: DosboxPc): Promise<number> {
  const paragraphs = async (name: string): Promise<number> =>
    (await readFile(join(driveC, name))).readUInt16LE();
  return ((await paragraphs("BEFORE")) - (await paragraphs("AFTER"))) * 16;
}

/** The guest turns each page when the host says so, so that a capture is the bridge's first sight of it. */
async function textMs({ call }: TestClient, { driveC }: DosboxPc): Promise<number> {
  const samples: number[] = [];
  for (const [page, rows] of PAGES.entries()) {
    await call("dos_send_keys", { text: `TURN ${page}\n`, settle_ms: 0 });
    await writeFile(join(driveC, `${page}.GO`), "");
    await poll(async () => existsSync(join(driveC, `${page}.END`)), Boolean);
    const start = performance.now();
    const { text } = await call("dos_capture_screen");
    samples.push(performance.now() - start);
    if (!String(text).includes(rows.slice(2).join())) throw new Error("The page is not on the screen.");
  }
  return median(samples);
}

function downloadMs({ call }: TestClient, tries: number): Promise<number> {
  return medianMs(tries, async () => {
    const { content_base64 } = await call("dos_download_file", { path: "DOWN.BIN" });
    if (content_base64 !== FILE.toString("base64")) throw new Error("The download differs from the file.");
  });
}

async function uploadMs({ call }: TestClient, { driveC }: DosboxPc): Promise<number> {
  const args = { path: "UP.BIN", content_base64: FILE.toString("base64"), overwrite: true };
  const ms = await medianMs(TRIES, () => call("dos_upload_file", args));
  if (!FILE.equals(await readFile(join(driveC, "REMOTE/UP.BIN"))))
    throw new Error("The upload differs from the file.");
  return ms;
}

async function pictureMs(client: TestClient, name: keyof typeof PICTURES): Promise<number> {
  await client.call("dos_send_keys", { text: `SHOW < ${name}\n`, settle_ms: 1000 });
  const { data_base64 } = await client.call("dos_capture_graphics", { raw: true });
  if (data_base64 !== PICTURES[name].toString("base64")) throw new Error(`${name} is not on the screen.`);
  const ms = await medianMs(TRIES, () => client.image("dos_capture_graphics"));
  await client.call("dos_send_keys", { text: " " });
  return ms;
}

if (process.argv[1] === THIS_FILE) console.log(JSON.stringify(hasDosbox() ? await agentFigures() : []));
