import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { hasEnded, namesIn, writeFailed, writeFileAtomic } from "@retro/core";
import type { Settings } from "../../guest/settings.js";

const LAYOUT = "v1";
const HOLDER_FILE = "holder.json";
const EMPTY_PATCH = "PATCHEOF";

const rootOf = ({ stateFolder }: Settings): string => join(stateFolder, "work", LAYOUT);
const isGone = (pid: number | undefined): boolean => pid === undefined || hasEnded(pid);

/**
 * Where one emulator's private copies lie, each in a folder of its own. It is in the state folder, so that
 * what a guest wrote is still there after a crash. Nothing is made until there is something to copy.
 */
export class WorkFolder {
  #path: string | undefined;

  /** `attached` is the process of an emulator that was not started from here. */
  constructor(
    private readonly settings: Settings,
    private readonly attached: number | undefined,
    path?: string,
  ) {
    this.#path = path;
  }

  /** Takes over the folders that no server looks after: an attached emulator's, or those of emulators that ended. */
  static async abandoned(settings: Settings, attached?: number): Promise<WorkFolder[]> {
    const found: WorkFolder[] = [];
    for (const name of await namesIn(rootOf(settings)).catch(() => [])) {
      const path = join(rootOf(settings), name);
      const holder = await readFile(join(path, HOLDER_FILE), "utf8")
        .then(async (text) => (await import("../stored-formats.js")).holderSchema.parse(JSON.parse(text)))
        .catch(() => undefined);
      if (holder?.host !== hostname() || !isGone(holder.server)) continue;
      if (attached === undefined ? !isGone(holder.emulator) : holder.emulator !== attached) continue;
      const folder = new WorkFolder(settings, attached, path);
      await folder.#hold(process.pid);
      found.push(folder);
    }
    return found;
  }

  /** A new, empty folder. */
  async newPlace(): Promise<string> {
    return mkdtemp(join(await this.#made(), "copy-"));
  }

  async places(): Promise<string[]> {
    const path = this.#path;
    if (path === undefined) return [];
    return (await namesIn(path)).filter((name) => name.startsWith("copy-")).map((name) => join(path, name));
  }

  /**
   * An IPS file that changes nothing. openMSX checks that a disk is as it was when it goes back. Without a
   * patch it goes by the file's time, in seconds, and write-protects disks by mistake.
   */
  async emptyPatch(): Promise<string> {
    return join(await this.#made(), "empty.ips");
  }

  /** Leaves it for a later server. */
  async release(): Promise<void> {
    await this.#hold(undefined);
  }

  async remove(): Promise<void> {
    if (this.#path) await rm(this.#path, { recursive: true, force: true, maxRetries: 3 });
  }

  async #made(): Promise<string> {
    if (this.#path) return this.#path;
    const root = rootOf(this.settings);
    const path = await mkdir(root, { recursive: true, mode: 0o700 })
      .then(() => mkdtemp(join(root, "run-")))
      // A cartridge still runs for a user whose home is read-only.
      .catch(() => mkdtemp(join(this.settings.env.TMPDIR || tmpdir(), "retro-msx-")))
      .catch((cause: unknown) => {
        throw writeFailed(root, cause);
      });
    this.#path = path;
    await this.#hold(process.pid);
    await writeFile(join(path, "empty.ips"), EMPTY_PATCH);
    return path;
  }

  async #hold(server: number | undefined): Promise<void> {
    const holder = { host: hostname(), server, emulator: this.attached };
    if (this.#path) await writeFileAtomic(join(this.#path, HOLDER_FILE), JSON.stringify(holder));
  }
}
