import { randomBytes } from "node:crypto";
import { deferred, RetroError, SerialQueue, type WaitOptions } from "@retro/core";
import type { Runtime } from "@retro/msx-wire";
import type { AgentChannel, AgentStatus } from "../agent/channel.js";
import type { Relabelling } from "../debug/program-symbols.js";
import { FRAMES_PER_SECOND } from "../guest/machine.js";
import { atDosPrompt, readScreen, type Screen, watchScreen } from "../guest/screen.js";
import type { Settings } from "../guest/settings.js";
import { typeText } from "../guest/typing.js";
import type { MsxHint } from "../hints.js";
import type { LocalChannel, LocalStatus } from "../openmsx/channel.js";
import type { Changes } from "../openmsx/media/changes.js";
import type { LocalSession } from "../openmsx/session.js";
import { guard, liftGuard } from "./guard.js";
import { chooseInstallation, type Installation } from "./installation.js";
import { EmulatedLine, UART_8251 } from "./line.js";

export interface BenchOptions extends WaitOptions {
  /** Default: `resident`. */
  mode?: Runtime | undefined;
  window?: boolean | undefined;
  /** The monitor shows what it is asked. */
  debug?: boolean | undefined;
  /** An absolute path. It goes into the slot after the agent's. */
  cartridge?: string | undefined;
}

export interface BenchStatus {
  running: boolean;
  bench_id?: string;
  mode?: Runtime;
  firmware?: string;
  local?: LocalStatus;
  agent?: AgentStatus | undefined;
  note?: string | undefined;
  /** What to do about the note. */
  hint?: MsxHint;
}

interface Pair {
  id: string;
  mode: Runtime;
  firmware: string;
  session: LocalSession;
  line: EmulatedLine;
}

const INSTALL_SECONDS = 20;
const STATUS_MS = 2000;
const BYTES_PER_SECOND = 1920;

/** One emulator on both channels: openMSX's own control, and our agent behind an 8251. */
export class Bench {
  #pair: Pair | undefined;
  /** What became of the last bench, if its emulator went by itself. */
  #loss: string | undefined;
  readonly #changes = new SerialQueue();

  constructor(
    private readonly settings: Settings,
    private readonly local: LocalChannel,
    private readonly agent: AgentChannel,
  ) {}

  /** Replaces the local channel's emulator. With a bench whose agent was disconnected, it connects that again. */
  start(options: BenchOptions = {}): Promise<Changes & Relabelling & { reconnected?: boolean }> {
    return this.#changes.run(async () => {
      const { mode = "resident", debug = false, window, cartridge, signal } = options;
      if (debug && mode !== "monitor") throw refusal("bad-argument", 'debug needs mode "monitor".');
      this.#checkFree(options);
      if (this.#pair) {
        await this.#connect(this.#pair, options);
        return { reconnected: true };
      }

      const installation = await chooseInstallation(this.settings, { mode, debug, cartridge });
      const prepared = deferred<Pick<Pair, "session" | "line">>();
      const prepare = async (session: LocalSession, scratchFolder: string): Promise<void> => {
        const line = await EmulatedLine.open(session.link.emulator);
        await installation.provide(session, scratchFolder);
        prepared.resolve({ session, line });
      };
      const { profile, firmware } = installation;
      const extensions = [UART_8251.extension];
      const { reached: _, ...booted } = await this.local.boot({
        profile,
        extensions,
        window,
        prepare,
        signal,
      });
      const pair = { id: randomBytes(4).toString("hex"), mode, firmware, ...(await prepared.promise) };
      try {
        await awaitAgent(pair, installation, signal);
        await this.#connect(pair, options);
        await guard(pair.session.link.emulator);
      } catch (error) {
        await this.local.shutdown();
        throw error;
      }
      this.#keep(pair);
      return booted;
    }, options.signal);
  }

  /** A silent agent holds it up for two seconds at most. */
  async status(): Promise<BenchStatus> {
    const pair = this.#pair;
    if (!pair) return { running: false, note: this.#loss ?? "There is no bench.", hint: "start-bench" };
    const [local, agent] = await Promise.all([
      this.local.status(),
      this.agent.benchId === pair.id ? this.agent.status({ timeoutMs: STATUS_MS }) : undefined,
    ]);
    const { id, mode, firmware } = pair;
    return { running: true, bench_id: id, mode, firmware, local, agent, ...noteOn(local, agent) };
  }

  /** `ended` says whether there was a bench. An agent that is not the bench's stays connected. */
  shutdown(): Promise<Changes & { ended: boolean }> {
    return this.#changes.run(async () => {
      const pair = this.#pair;
      this.#pair = undefined;
      this.#loss = undefined;
      if (!pair) return { ended: false };
      if (this.agent.benchId === pair.id) await this.agent.disconnect();
      pair.session.benchId = undefined;
      liftGuard(pair.session.link.emulator);
      return { ...(await this.local.shutdown()), ended: true };
    });
  }

  #checkFree({ mode, cartridge, debug, window }: BenchOptions): void {
    const pair = this.#pair;
    const differs = (mode && mode !== pair?.mode) || cartridge || debug || window;
    if (pair && (differs || this.agent.benchId === pair.id)) {
      throw refusal("bench-running", `Bench ${pair.id} is running.`, "end-bench");
    }
    if (this.agent.isConnected) {
      throw refusal("agent-connected", "Another MSX is on the agent channel.", "disconnect-agent");
    }
  }

  #connect({ id, line }: Pair, { signal, timeoutMs }: WaitOptions): Promise<void> {
    const description = "the bench's 8251";
    return this.agent.adopt(line.connect(), {
      description,
      benchId: id,
      bytesPerSecond: BYTES_PER_SECOND,
      signal,
      timeoutMs,
    });
  }

  #keep(pair: Pair): void {
    this.#pair = pair;
    this.#loss = undefined;
    pair.session.benchId = pair.id;
    void pair.session.link.emulator.ended.then((fate) => {
      if (this.#pair !== pair) return;
      this.#pair = undefined;
      this.#loss = fate;
    });
  }
}

function refusal(code: string, message: string, hint?: MsxHint): RetroError {
  return new RetroError(code, "caller", message, { hint });
}

function noteOn(local: LocalStatus, agent: AgentStatus | undefined): Pick<BenchStatus, "note" | "hint"> {
  if (!agent) return { note: "The agent channel is not on this bench.", hint: "start-bench" };
  if (local.state === "stopped")
    return { note: "The CPU is stopped, so the agent is silent.", hint: "continue" };
  return {};
}

/** Runs the machine until the agent has set up the 8251, and DOS has its prompt back from a resident. */
async function awaitAgent(
  { session, line, mode }: Pair,
  { command }: Installation,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { machine } = session;
  const fail = (problem: string, { text }: Screen): RetroError =>
    new RetroError("start-failed", "peer", `${problem} The screen shows:\n${text.join("\n").trim()}`);
  if (command) {
    const screen = await readScreen(machine);
    if (!atDosPrompt(screen)) throw fail("The hard disk did not boot to a DOS prompt.", screen);
    await typeText(machine, `${command}\r`, { signal });
  }
  const ready = async (screen: Screen): Promise<boolean> =>
    (await line.isSetUp()) && (!command || mode === "monitor" || atDosPrompt(screen));
  const frames = INSTALL_SECONDS * FRAMES_PER_SECOND;
  const { screen, accepted } = await machine.briskly(() => watchScreen(machine, ready, frames, signal));
  if (!accepted) throw fail(`The agent did not start in ${INSTALL_SECONDS} emulated seconds.`, screen);
}
