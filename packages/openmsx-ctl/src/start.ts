import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { type OwnedChild, RetroError, spawnOwned, type WaitOptions, withDeadline, within } from "@retro/core";
import { Channel } from "./channel.js";
import { type Host, isWindows, socketFolder } from "./host.js";
import { connectToChild } from "./loopback.js";
import { OpenMsx } from "./openmsx.js";
import { loadSspi, type Sspi } from "./sspi.js";
import { spawnOnWindows } from "./windows-spawn.js";

/** `env` is the emulator's whole environment. */
export interface StartOptions extends Host, WaitOptions {
  executable: string;
  /** Such as `-machine`, without `-control`. */
  args?: readonly string[] | undefined;
  /** A folder to delete once the emulator is gone, even if this process is killed first. */
  scratchFolder?: string | undefined;
}

const QUIT_GRACE_MS = 2000;
const DRAIN_MS = 250;
const FOREVER = { timeoutMs: Number.POSITIVE_INFINITY };
const AUDIO_NOISE = /^(ALSA lib |Cannot connect to server|jack server|Jack|error: XDG_RUNTIME_DIR)/;

/** Starts an emulator that cannot outlive this process. Its machine is powered off. */
export async function startOpenMsx(options: StartOptions): Promise<OpenMsx> {
  const { executable, args = [], env, scratchFolder } = options;
  const folder = socketFolder(options);
  let sspi: Sspi | undefined;
  try {
    if (isWindows(options)) sspi = await loadSspi();
  } catch (error) {
    if (scratchFolder) await rm(scratchFolder, { recursive: true, force: true });
    throw error;
  }
  // Windows is commanded through the socket, but `-control` is also what keeps the power off and the window shut.
  const controlled = ["-control", "stdio", ...args];
  const { child, pid } = sspi
    ? await spawnOnWindows(executable, controlled, options)
    : await spawnOwned(executable, controlled, { env, scratchFolder, stdio: "pipe" }).then((child) => ({
        child,
        pid: child.process.pid,
      }));
  const { stdin, stdout } = child.process;
  if (!stdin || !stdout) throw new Error("The child has no pipes.");
  const socketPath = join(folder, `socket.${pid}`);
  const stdio = new Channel(stdout, stdin);
  let channel = stdio;
  let closing = false;
  const gone = new AbortController();
  const ended = drained(child).then((how) => {
    const reason = closing ? `openMSX was closed and ${how}.` : obituary(child, how);
    channel.end(reason);
    gone.abort();
    return reason;
  });
  const cleaned = ended.then(async () => {
    // A killed emulator leaves its socket behind.
    await rm(socketPath, { force: true }).catch(() => {});
    await child.kill();
  });
  cleaned.catch(() => {});
  const kill = (): Promise<void> => {
    child.process.kill("SIGKILL");
    return cleaned;
  };

  // The greeting proves nothing: it comes before the machine and the media are loaded.
  const answered = async (): Promise<void> => {
    if (sspi) channel = await connectToChild({ socketPath, pid }, sspi, gone.signal);
    else await stdio.command("pid", FOREVER);
  };
  try {
    await withDeadline(answered(), "openMSX did not start", options);
  } catch (error) {
    const failure = gone.signal.aborted ? new RetroError("start-failed", "caller", await ended) : error;
    await kill();
    throw failure;
  }

  const close = async (): Promise<void> => {
    if (child.process.exitCode === null && child.process.signalCode === null) {
      closing = true;
      channel.command("exit", FOREVER).catch(() => {});
      channel.refuse("openMSX is being closed.");
      // On Windows it cannot finish while one of its threads waits for input.
      if (sspi) stdin.end();
      await within(child.ended, { timeoutMs: QUIT_GRACE_MS });
    }
    await kill();
  };
  const published = existsSync(socketPath) ? socketPath : undefined;
  return new OpenMsx({ channel, pid, owned: true, socketPath: published, ended, close });
}

/** The last replies and the reason for a failure may still be in the pipes when the process has gone. */
async function drained(child: OwnedChild): Promise<string> {
  const how = await child.ended;
  const { stdout, stderr } = child.process;
  const pipes = [stdout, stderr].map((pipe) => pipe && finished(pipe, { writable: false }));
  await within(Promise.allSettled(pipes), { timeoutMs: DRAIN_MS });
  return how;
}

function obituary(child: OwnedChild, how: string): string {
  const lines = child.stderrTail().split(/\r?\n/);
  const said = lines.filter((line) => line && !AUDIO_NOISE.test(line)).join(" ");
  return said && child.process.exitCode !== 0 ? `openMSX ${how}: ${said}` : `openMSX ${how}.`;
}
