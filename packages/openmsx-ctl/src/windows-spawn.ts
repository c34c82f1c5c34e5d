import { once } from "node:events";
import { basename, dirname, join } from "node:path";
import { type OwnedChild, RetroError, spawnOwned } from "@retro/core";
import { askSystem, type Host } from "./host.js";

// If its parent has a console, openMSX prints there instead of to its pipes: the reason for a failed
// start is lost, and XML lands in the user's terminal. So its parent is a relay that has none.
// Windows ends a Node process's children with it, and the relay ends when its channel closes.
const RELAY = `
const [program, ...args] = process.argv.slice(1);
const child = require("node:child_process").spawn(program, args, { stdio: "inherit" });
child.on("spawn", () => process.send(child.pid));
child.on("error", (error) => process.send(error.message, () => process.exit(1)));
child.on("exit", (code) => process.exit(code ?? 1));
process.on("disconnect", () => child.kill("SIGKILL"));`;

const FOLDER_VARIABLE = /^OPENMSX_(HOME|USER_DATA|SYSTEM_DATA)$/i;
const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

/**
 * openMSX up to 21.0 reads its variables in the ANSI code page and takes them for UTF-8. A folder's
 * 8.3 name is the same in both. A volume may have none, and then the path stays as it is.
 */
function asciiPath(host: Host, path: string): string {
  if (isAscii(path)) return path;
  if (isAscii(basename(path))) return join(asciiPath(host, dirname(path)), basename(path));
  const short = askSystem(host, "cmd.exe", ["/d", "/s", "/c", "for %I in (.) do @echo %~sI"], path);
  return short && isAscii(short) ? short : path;
}

/** `pid` is the emulator's, and `child` the relay, which has its pipes and its exit status. */
export async function spawnOnWindows(
  executable: string,
  args: readonly string[],
  options: Host & { scratchFolder?: string | undefined },
): Promise<{ child: OwnedChild; pid: number }> {
  const variables = Object.entries(options.env ?? process.env).map(([name, value]) => [
    name,
    value && FOLDER_VARIABLE.test(name) ? asciiPath(options, value) : value,
  ]);
  const child = await spawnOwned(process.execPath, ["-e", RELAY, "--", executable, ...args], {
    env: Object.fromEntries(variables),
    scratchFolder: options.scratchFolder,
    stdio: ["pipe", "pipe", "pipe", "ipc"],
    detached: true,
  });
  const [answer]: unknown[] = await Promise.race([
    once(child.process, "message"),
    once(child.process, "disconnect"),
  ]);
  if (typeof answer === "number") return { child, pid: answer };
  await child.kill();
  throw new RetroError(
    "spawn-failed",
    "host",
    `Could not start ${executable}: ${answer ?? child.stderrTail()}`,
  );
}
