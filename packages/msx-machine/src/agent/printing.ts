// An agent's access to VRAM moves the VDP's address, which cannot be read and put back. Between the BIOS's
// setting of that address and its write, that sends a character astray.

import { isDeepStrictEqual } from "node:util";
import { delay } from "@retro/core";
import type { AgentClient } from "@retro/msx-wire";
import { CSRY } from "../guest/work-area.js";

/** Two frames. */
const LOOK_MS = 35;
/** While the screen scrolls, the cursor rests in the first column of the last row, for up to 16 frames. */
const SCROLLING = { firstRow: 22, looks: 10 };
/** A program that never stops printing is looked at all the same. */
const MAX_LOOKS = 60;

/** The BIOS's cursor, counted from 0. */
export interface Cursor {
  row: number;
  column: number;
}

export async function readCursor(client: AgentClient, signal: AbortSignal | undefined): Promise<Cursor> {
  const bytes = await client.readRam(CSRY, 2, { signal });
  return { row: bytes.readUInt8(0) - 1, column: bytes.readUInt8(1) - 1 };
}

/**
 * Where the cursor has come to rest, or undefined if it has not after about four seconds. While a prompt
 * is due, the start of a row is no place of rest: DOS is loading or scrolling, and is about to print.
 */
export async function restingCursor(
  client: AgentClient,
  promptDue: boolean,
  signal: AbortSignal | undefined,
): Promise<Cursor | undefined> {
  let cursor = await readCursor(client, signal);
  for (let looks = 0, still = 0; looks < MAX_LOOKS; looks++) {
    const before = cursor;
    await delay(LOOK_MS, signal);
    cursor = await readCursor(client, signal);
    const atRowStart = cursor.column <= 0;
    still = isDeepStrictEqual(cursor, before) && !(promptDue && atRowStart) ? still + 1 : 0;
    if (still >= (atRowStart && cursor.row >= SCROLLING.firstRow ? SCROLLING.looks : 1)) return cursor;
  }
  return undefined;
}
