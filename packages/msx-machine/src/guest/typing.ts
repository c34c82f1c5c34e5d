import { RetroError } from "@retro/core";
import { encodeText } from "@retro/msx-video";
import { parseChord } from "./keys.js";
import { FRAMES_PER_SECOND, type Machine } from "./machine.js";
import { type Screen, settledScreen } from "./screen.js";
import { GETPNT, KEYBUF_SIZE, PUTPNT } from "./work-area.js";

export interface TypingOptions {
  signal?: AbortSignal | undefined;
  /** How long, in the machine's own time, the program may go without reading a key. Default: 10 s. */
  timeoutMs?: number | undefined;
  onProgress?: ((done: number, total: number) => void) | undefined;
}

export interface Delivery {
  /** Whether the program has read all of it. */
  delivered: boolean;
  /** Key codes that wait in the keyboard ring. */
  pending: number;
  /** Key codes that never went in. */
  unsent: number;
}

const MAX_TYPED_CHARACTERS = 65_536;
/** Once all of the text is in the ring, it loses nothing by waiting there. */
const TYPE_AHEAD_FRAMES = FRAMES_PER_SECOND;

export async function requireRunning(machine: Machine): Promise<void> {
  const state = await machine.state();
  if (state === "running") return;
  const advice =
    state === "off" ? "The MSX is switched off. Reset it" : "The CPU is stopped. Let it continue";
  throw new RetroError("not-running", "caller", `${advice} first: nothing would read the keys.`);
}

/** The key codes of a text. Any kind of line break is one press of Return. */
export async function keyCodes(machine: Machine, text: string): Promise<Uint8Array> {
  if (text.length > MAX_TYPED_CHARACTERS) {
    const problem = `The text has ${text.length} characters; the limit is ${MAX_TYPED_CHARACTERS}.`;
    throw new RetroError("too-large", "caller", problem);
  }
  return encodeText(text.replace(/\r?\n/g, "\r"), await machine.charset());
}

async function keysWaiting(machine: Machine): Promise<number> {
  const pointers = await machine.read("ram", PUTPNT, 4);
  const distance = pointers.readUInt16LE(0) - pointers.readUInt16LE(GETPNT - PUTPNT);
  return (distance + KEYBUF_SIZE) % KEYBUF_SIZE;
}

export async function discardWaitingKeys(machine: Machine): Promise<void> {
  await machine.frozen(async () => machine.write("ram", PUTPNT, await machine.read("ram", GETPNT, 2)));
}

/** Feeds the BIOS's keyboard ring as fast as the program empties it, which no keyboard layout can garble. */
export async function feedKeys(
  machine: Machine,
  codes: Uint8Array,
  options: TypingOptions,
): Promise<Delivery> {
  const patience = ((options.timeoutMs ?? 10_000) / 1000) * FRAMES_PER_SECOND;
  let sent = 0;
  let pending = 0;
  for (let idle = 0, running = true; running; ) {
    const accepted =
      sent < codes.length ? await machine.offerKeys(codes.subarray(sent, sent + KEYBUF_SIZE)) : 0;
    sent += accepted;
    const frames = 1 + Math.min(idle >> 2, 15);
    const before = pending + accepted;
    running = await machine.elapse(frames, options.signal);
    pending = await keysWaiting(machine);
    options.onProgress?.(Math.max(0, sent - pending), codes.length);
    idle = accepted > 0 || pending < before ? 0 : idle + frames;
    const allIn = sent === codes.length;
    if ((allIn && pending === 0) || idle > (allIn ? Math.min(patience, TYPE_AHEAD_FRAMES) : patience)) break;
  }
  return { delivered: sent === codes.length && pending === 0, pending, unsent: codes.length - sent };
}

export async function typeText(
  machine: Machine,
  text: string,
  options: TypingOptions = {},
): Promise<Partial<Delivery> & Screen & { delivered: boolean }> {
  const [codes] = await Promise.all([keyCodes(machine, text), requireRunning(machine)]);
  return machine.briskly(async () => {
    const delivery = await feedKeys(machine, codes, options);
    const screen = await settledScreen(machine, options.signal);
    const pending = delivery.delivered ? 0 : await keysWaiting(machine);
    if (pending + delivery.unsent === 0) return { delivered: true, ...screen };
    const cause =
      (await machine.state()) === "running"
        ? "The program is not reading the BIOS's keyboard buffer. A game may need key presses instead."
        : "The CPU stopped.";
    const rest = delivery.unsent > 0 ? `, and the last ${delivery.unsent} were not sent` : "";
    return { ...delivery, pending, ...screen, note: `${cause} ${pending} keys wait in the buffer${rest}.` };
  });
}

export async function pressKey(machine: Machine, key: string, signal?: AbortSignal): Promise<Screen> {
  const chord = parseChord(key, await machine.charset());
  await requireRunning(machine);
  return machine.briskly(async () => {
    await machine.pressKey(chord, signal);
    return settledScreen(machine, signal);
  });
}
