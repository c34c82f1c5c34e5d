import { hex, joinNotes } from "@retro/core";
import { describeLinear, formatAddress, formatFar, formatImageOffset } from "./address.js";
import type { Backend, Halt } from "./backends/backend.js";
import { pcOf } from "./cpu.js";
import { codeAt } from "./disassembly.js";
import type { FilesReport } from "./files/guest-files.js";
import { inlineOutput } from "./inline-output.js";
import { type ListedInstruction, list } from "./listing.js";
import { formatFlags, formatRegisters } from "./registers.js";
import type { Symbols } from "./symbols/symbols.js";

const NEXT_INSTRUCTIONS = 4;
const UNSURE =
  "Control came here instead of back behind the call, as by a longjmp or a jump table. The debugger cannot tell whether the caller goes on from here. See stack, or step on.";

export type RunState = "stopped" | "running" | "exited";

/** The same JSON as the MCP tools return. */
export interface StopReport extends FilesReport {
  state: RunState;
  reason: Exclude<Halt["reason"], "crash"> | "timeout";
  /** While running, where the CPU happened to be. */
  address?: string | undefined;
  image?: string | undefined;
  symbol?: string | undefined;
  /** The breakpoints that stopped it. */
  ids?: number[] | undefined;
  interrupt?: string | undefined;
  /** What a watchpoint saw: the first watched byte that was touched, and the instruction that did it. */
  access?:
    | { kind: "read" | "write"; address: string; symbol?: string | undefined; by?: string | undefined }
    | undefined;
  /** How many steps were made, where more than one was asked for. */
  steps?: number | undefined;
  registers?: Record<string, string> | undefined;
  flags_set?: string | undefined;
  next?: ListedInstruction[] | undefined;
  exit_code?: number | undefined;
  output?: string | undefined;
  error_output?: string | undefined;
}

/** A halt, with what was worked out when it happened. */
export interface Stop {
  halt: Halt;
  ids?: number[] | undefined;
  steps?: number | undefined;
  files?: FilesReport | undefined;
  note?: string | undefined;
}

export function hasEnded({ reason }: Halt): boolean {
  return reason === "exit" || reason === "crash";
}

export async function reportRunning(backend: Backend, symbols: Symbols): Promise<StopReport> {
  const cpu = await backend.readCpu();
  const image = formatImageOffset(pcOf(cpu), backend.program);
  return {
    state: "running",
    reason: "timeout",
    address: formatFar(codeAt(cpu)),
    image,
    symbol: symbols.describe(pcOf(cpu)),
  };
}

export async function reportStop(
  backend: Backend,
  { halt, ids, steps, files, note }: Stop,
  symbols: Symbols,
): Promise<StopReport> {
  if (halt.reason !== "exit" && halt.reason !== "crash") {
    const interrupt = halt.reason === "interrupt" ? `0x${hex(halt.number, 2)}` : undefined;
    const hit = ids?.length ? ids : undefined;
    return {
      state: "stopped",
      reason: halt.reason,
      ids: hit,
      interrupt,
      steps,
      note: joinNotes(
        note,
        halt.reason === "interrupt" && halt.unhandled && describeFault(halt.number),
        halt.reason === "step" && halt.unsure && UNSURE,
      ),
      ...(await describeCpu(backend, halt, symbols)),
    };
  }

  const printed = await inlineOutput(backend);
  return {
    state: "exited",
    reason: "exit",
    steps,
    // After a crash, where it happened is what the user needs. After an exit, the registers are DOS's.
    ...(halt.reason === "exit"
      ? { exit_code: halt.code }
      : backend.name === "embedded" && (await describeCpu(backend, halt, symbols))),
    output: printed?.output,
    error_output: printed?.error_output,
    ...files,
    note: joinNotes(
      halt.reason === "crash" && `The program did not exit by itself. ${halt.cause}`,
      halt.reason === "exit" && halt.resident && "It stayed resident.",
      !printed && "Output is not captured after attach; see screen.",
      printed?.note,
      files?.note,
      note,
    ),
  };
}

function describeFault(number: number): string {
  const fault = number === 0 ? "a divide error" : "an invalid opcode";
  return `The next instruction fails with ${fault}, and the program has no handler for that. Change the registers or the code. Going on as it is calls the BIOS's handler, which only tries it again.`;
}

async function describeCpu(backend: Backend, halt: Halt, symbols: Symbols): Promise<Partial<StopReport>> {
  const cpu = await backend.readCpu();
  const place = codeAt(cpu);
  return {
    address: formatFar(place),
    image: formatImageOffset(pcOf(cpu), backend.program),
    symbol: symbols.describe(pcOf(cpu)),
    access:
      halt.reason === "watchpoint"
        ? {
            kind: halt.access,
            address: formatAddress(describeLinear(halt.address, cpu)),
            symbol: symbols.describe(halt.address),
            by: halt.by && formatFar(halt.by),
          }
        : undefined,
    registers: formatRegisters(cpu),
    flags_set: formatFlags(cpu),
    next: await list(backend, place, NEXT_INSTRUCTIONS, cpu, symbols),
  };
}
