import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "@retro/core";
import { type Host, isWindows, socketFolders } from "./host.js";
import { openSocket } from "./socket.js";

export interface Instance {
  socketPath: string;
  pid: number;
}

/** This user's running emulators, by process id. The sockets that killed ones leave are passed over. */
export async function listInstances(host: Host = {}): Promise<Instance[]> {
  const instances: Instance[] = [];
  for (const folder of socketFolders(host)) {
    for (const name of await readdir(folder).catch(() => [])) {
      const instance = { socketPath: join(folder, name), pid: Number(/^socket\.(\d+)$/.exec(name)?.[1]) };
      if (instance.pid > 0 && (await isLive(instance, host))) instances.push(instance);
    }
  }
  return instances.sort((a, b) => a.pid - b.pid);
}

async function isLive({ socketPath, pid }: Instance, host: Host): Promise<boolean> {
  try {
    // On Windows, a dead emulator's port may have gone to another. Elsewhere, anyone can make the folder.
    if (isWindows(host)) process.kill(pid, 0);
    else if ((await stat(socketPath)).uid !== process.getuid?.()) return false;
    (await openSocket(socketPath, host)).destroy();
    return true;
  } catch (error) {
    // A full backlog still has a listener behind it.
    return hasCode(error, "EAGAIN");
  }
}
