import { RetroError } from "@retro/core";
import type { Registers } from "@retro/x86";
import type { InputEvent } from "./input-events.js";
import type { Machine } from "./machine.js";
import type { Resumption } from "./states.js";

/** Everything that reaches the machine from outside. Given the same effects at the same moments, it runs the same. */
export type Effect =
  | { type: "registers"; registers: Registers }
  | { type: "memory"; address: number; data: Uint8Array }
  | { type: "file"; path: string; data: Uint8Array; modified?: number | undefined }
  | ({ type: "resume" } & Resumption)
  | { type: "flush" }
  | { type: "input"; events: readonly InputEvent[] }
  | { type: "serial"; port: number; data: Uint8Array }
  | { type: "serial-lines"; port: number; raise: number; drop: number }
  | { type: "serial-taken"; port: number; end: number }
  | { type: "speed"; cyclesPerMs: number }
  | { type: "end-slice" | "extend-slice" };

const SENT_TYPES: readonly Effect["type"][] = [
  "file",
  "resume",
  "input",
  "serial",
  "serial-lines",
  "serial-taken",
];

/** What was sent to the machine is not lost by going back to before it came. Edits of its registers and memory are. */
export function outlastsSteppingBack({ type }: Effect): boolean {
  return SENT_TYPES.includes(type);
}

/** An effect that throws has changed nothing. */
export function applyEffect(
  { clock, cpu, drive, input, memory, serial, states }: Machine,
  effect: Effect,
): void {
  switch (effect.type) {
    case "registers":
      cpu.write(effect.registers);
      break;
    case "memory":
      if (!memory.write(effect.address, effect.data))
        throw new RetroError("no-memory", "caller", "That memory is not there.");
      break;
    case "file":
      drive.write(effect.path, effect.data, effect.modified);
      break;
    case "resume":
      states.resume(effect);
      break;
    case "flush":
      drive.flush();
      break;
    case "input":
      input.enqueue(effect.events);
      break;
    case "serial":
      serial.uart(effect.port).cable.send(effect.data);
      break;
    case "serial-lines":
      serial.uart(effect.port).setLines(effect.raise, effect.drop);
      break;
    case "serial-taken":
      serial.uart(effect.port).cable.takeUpTo(effect.end);
      break;
    case "speed":
      clock.cyclesPerMs = effect.cyclesPerMs;
      break;
    case "end-slice":
      cpu.setSliceCycles(0);
      break;
    case "extend-slice":
      cpu.extendSlice();
      break;
  }
}
