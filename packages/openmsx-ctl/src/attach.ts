import { basename } from "node:path";
import { messageOf, RetroError, throwIfCancelled, type WaitOptions } from "@retro/core";
import { Channel } from "./channel.js";
import { type Host, isWindows, socketFolders } from "./host.js";
import { listInstances } from "./instances.js";
import { OpenMsx } from "./openmsx.js";
import { openSocket } from "./socket.js";
import { authenticate, loadSspi } from "./sspi.js";

export interface AttachOptions extends Host, WaitOptions {
  /** Default: the only running instance. */
  socketPath?: string | undefined;
}

/** Connects to an emulator that is already running, and changes nothing in it. */
export async function attachOpenMsx(options: AttachOptions = {}): Promise<OpenMsx> {
  throwIfCancelled(options.signal);
  const sspi = isWindows(options) ? await loadSspi() : undefined;
  const socketPath = options.socketPath ?? (await onlyInstance(options));
  const socket = await openSocket(socketPath, options).catch((cause: unknown) => {
    const message = `No openMSX is listening at ${socketPath} (${messageOf(cause)}). Start one, or choose another socket.`;
    throw new RetroError("no-instance", "caller", message, { cause });
  });
  if (sspi) await authenticate(socket, sspi, options);
  const channel = new Channel(socket, socket);
  let reason = "openMSX closed the connection: it has quit or was killed.";
  const ended = new Promise<string>((resolve) => {
    socket.once("close", () => {
      channel.end(reason);
      resolve(reason);
    });
  });
  const close = async (): Promise<void> => {
    if (!socket.destroyed) reason = "The connection to openMSX was closed; the emulator was left running.";
    socket.destroy();
    await ended;
  };
  try {
    const pid = Number(await channel.command("pid", options));
    if (sspi && basename(socketPath) !== `socket.${pid}`) {
      const message = `${socketPath} was left by an emulator that has ended, and its port now belongs to process ${pid}. Choose another socket.`;
      throw new RetroError("no-instance", "caller", message);
    }
    return new OpenMsx({ channel, pid, owned: false, socketPath, ended, close });
  } catch (error) {
    await close();
    throw error;
  }
}

async function onlyInstance(host: Host): Promise<string> {
  const instances = await listInstances(host);
  const [first] = instances;
  if (!first) {
    const message = `No running openMSX was found in ${socketFolders(host).join(" or ")}. Start one, or give the path of its socket.`;
    throw new RetroError("no-instance", "caller", message);
  }
  if (instances.length === 1) return first.socketPath;
  const list = instances.map(({ socketPath, pid }) => `${socketPath} (process ${pid})`).join(", ");
  const message = `${instances.length} openMSX instances are running. Choose one by its socket path: ${list}.`;
  throw new RetroError("several-instances", "caller", message);
}
