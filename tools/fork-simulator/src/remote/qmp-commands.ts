import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Crash } from "../failure.js";
import type { MainLoop } from "../main-loop.js";
import { screenshot } from "../pc/screenshot.js";
import { loadState, saveState } from "../pc/snapshot.js";
import { chordCodes, eventCodes } from "./qmp-keys.js";
import { arrayField, booleanField, fromObject, integerField, type Json, stringField } from "./qmp-text.js";

const TIMEOUT_MS = { stop: 1000, screendump: 5000, state: 30_000 };
const LARGEST_DUMP = 16 * 1024 * 1024;
const IGNORED = ["quit", "system_powerdown"];

export interface QmpOptions {
  /** The base of relative paths. */
  workingFolder: string;
  /** Where a screenshot goes when the client names no file. */
  captureFolder: string;
  timeScale: number;
  /** Does nothing and reports success: for every save, or for every load before the first save. */
  silentFailure?: "save" | "load" | undefined;
}

class Refusal extends Error {}

function failure(kind: string, desc: string): Json {
  return { error: { class: kind, desc } };
}

export class QmpCommands {
  private captures = 0;
  private hasSaved = false;

  /** In the order of `query-commands`. Each gets the text of its arguments. */
  private readonly handlers = new Map<string, (text: string) => Json | Promise<Json>>([
    ["qmp_capabilities", () => ({})],
    ["send-key", (text) => this.queueInput(text, "keys", chordCodes)],
    ["input-send-event", (text) => this.queueInput(text, "events", (events) => events.flatMap(eventCodes))],
    ["query-commands", (): Json => [...this.handlers.keys()].map((name) => ({ name }))],
    ["query-status", () => this.status()],
    ["memdump", (text) => this.dumpMemory(text)],
    ["screendump", (text) => this.dumpScreen(stringField(text, "file"))],
    ["savestate", (text) => this.transferState("Save", stringField(text, "file"))],
    ["loadstate", (text) => this.transferState("Load", stringField(text, "file"))],
    ["stop", () => this.stop()],
    ["cont", () => this.resume()],
    ["system_reset", () => this.reset()],
    ["debug-break-on-exec", (text) => this.breakOnExec(booleanField(text, "enabled", true))],
  ]);

  constructor(
    private readonly loop: MainLoop,
    private readonly options: QmpOptions,
  ) {}

  async answer(command: string): Promise<Json> {
    const name = stringField(command, "execute");
    if (name === "") return failure("GenericError", "Invalid command format");
    if (IGNORED.includes(name)) return { return: {} };
    const handler = this.handlers.get(name);
    if (!handler) return failure("CommandNotFound", `Command not found: ${name}`);
    try {
      const result = handler(fromObject(command, "arguments"));
      this.loop.wake();
      return { return: await result };
    } catch (error) {
      if (error instanceof Refusal) return failure("GenericError", error.message);
      throw error;
    }
  }

  private queueInput(text: string, key: string, codesOf: (items: string[]) => number[]): Json {
    const items = arrayField(text, key);
    if (items.length === 0) throw new Refusal(`No ${key} specified`);
    this.loop.scanCodes.push(...codesOf(items));
    return {};
  }

  private status(): Json {
    const { halted, paused, gdb } = this.loop;
    const running = !halted && !paused;
    return {
      status: running ? "running" : "paused",
      running,
      "emulator-paused": paused,
      debug: { active: gdb.hasClient, paused: halted, ...(halted ? { reason: "gdb" } : {}) },
    };
  }

  private dumpMemory(text: string): Json {
    const { halted, paused, traits, machine } = this.loop;
    const address = integerField(text, "address") ?? -1;
    const size = integerField(text, "size") ?? 0;
    const file = stringField(text, "file");
    if (address < 0 || size <= 0) throw new Refusal("Missing or invalid 'address' and/or 'size' arguments");
    if (size > LARGEST_DUMP) throw new Refusal("Size too large (max 16MB)");
    if (traits.recent && !halted && !paused) throw new Refusal("The CPU must be stopped");
    const data = machine.memory.block(address, size);
    if (file === "") return { data: data.toString("base64"), size };
    this.write(file, data, "Failed to dump memory");
    return { file, size };
  }

  private async dumpScreen(file: string): Promise<Json> {
    const { frame, machine } = this.loop;
    let png: Buffer = Buffer.alloc(0);
    const capture = (): void => {
      png = screenshot(machine);
    };
    if (!(await frame.submit({ capture }, this.limit("screendump")))) {
      throw new Refusal("Screenshot capture timed out");
    }
    const facts = { size: png.length, format: "png" };
    if (file !== "") {
      this.write(file, png, `Failed to copy screenshot to ${file}`);
      return { file, ...facts };
    }
    const kept = join(this.options.captureFolder, `screen_${String(this.captures++).padStart(3, "0")}.png`);
    mkdirSync(dirname(kept), { recursive: true });
    this.write(kept, png, "Screenshot capture failed - no file created");
    return { data: png.toString("base64"), ...facts, file: kept };
  }

  private async transferState(verb: "Save" | "Load", file: string): Promise<Json> {
    if (file === "") throw new Refusal("Missing required 'file' argument");
    const path = resolve(this.options.workingFolder, file);
    if (verb === "Load" && !existsSync(path)) throw new Refusal(`State file not found: ${file}`);
    this.hasSaved ||= verb === "Save";
    const fails = this.options.silentFailure === verb.toLowerCase() && (verb === "Save" || !this.hasSaved);
    const job = (): void => {
      if (fails) return;
      // Closing such a file calls DOS, during which the fork starts the same load again, without end.
      if (verb === "Load" && this.loop.machine.dos.files.unwritten.size > 0)
        throw new Crash("A state was loaded while a file had unwritten data.");
      try {
        (verb === "Save" ? saveState : loadState)(this.loop.machine, path);
        this.loop.machine.dos.files.holdOpenFiles();
      } catch {
        // The fork reports success for an unwritable path and for a file that holds no state.
      }
    };
    if (await this.loop.state.submit(job, this.limit("state"))) return { file };
    throw new Refusal(`${verb} state operation timed out`);
  }

  private async stop(): Promise<Json> {
    if (this.loop.paused || (await this.loop.control.submit("pause", this.limit("stop")))) return {};
    throw new Refusal("Failed to pause emulator");
  }

  private resume(): Json {
    this.loop.paused = false;
    return {};
  }

  private reset(): Json {
    if (this.loop.traits.recent && this.loop.halted) throw new Refusal("The CPU is halted by the debugger");
    this.loop.control.job = "reset";
    return {};
  }

  private breakOnExec(enabled: boolean): Json {
    this.loop.breakOnExec = enabled;
    return { enabled };
  }

  private limit(operation: keyof typeof TIMEOUT_MS): number {
    return TIMEOUT_MS[operation] * this.options.timeScale;
  }

  private write(file: string, data: Buffer, complaint: string): void {
    try {
      writeFileSync(resolve(this.options.workingFolder, file), data);
    } catch {
      throw new Refusal(complaint);
    }
  }
}
