import { joinNotes } from "@retro/core";
import { MAX_RESULT_CHARS } from "./limits.js";

type Fields = Record<string, unknown>;

/** For the sentences that say what was cut. */
const NOTE_ROOM = 500;

const sizeOf = (value: unknown): number => JSON.stringify(value)?.length ?? 0;

/** How many of the first items or characters take no more than `room` characters as JSON. */
export function countFitting(
  whole: string | readonly unknown[],
  room: number = MAX_RESULT_CHARS - 2 * NOTE_ROOM,
): number {
  let [low, high] = [0, Math.min(whole.length, room)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sizeOf(whole.slice(0, middle)) <= room) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Cuts the longest lists and texts of a result that clients would refuse, and says so in its `note`. */
export function fitResult(result: Fields): Fields {
  if (sizeOf(result) < MAX_RESULT_CHARS) return result;
  const fields = { ...result };
  const notes = [];
  const longestFirst = Object.entries(fields).sort(([, first], [, second]) => sizeOf(second) - sizeOf(first));
  for (const [name, value] of longestFirst) {
    const excess = sizeOf(fields) - (MAX_RESULT_CHARS - NOTE_ROOM);
    if (excess <= 0) break;
    if (typeof value !== "string" && !Array.isArray(value)) continue;
    // Two long lists share the room.
    const count = countFitting(value, Math.max(sizeOf(value) - excess, MAX_RESULT_CHARS / 4));
    if (count === value.length) continue;
    fields[name] = value.slice(0, count);
    const unit = typeof value === "string" ? "characters" : "entries";
    notes.push(`${name} is cut to the first ${count} of ${value.length} ${unit}.`);
  }
  return { ...fields, note: joinNotes(typeof fields.note === "string" && fields.note, ...notes) };
}
