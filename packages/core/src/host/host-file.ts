import { chmod, lstat, realpath, rename, stat } from "node:fs/promises";
import { hasCode, RetroError } from "../errors.js";
import { digestOfContent, type FileContent, writeFailed, writeFileAtomic } from "../files.js";
import { SerialQueue } from "../queue.js";

const MAX_REMEMBERED = 10_000;

/** What this process last wrote to each real path, oldest first. */
const written = new Map<string, { size: number; digest: string }>();
const writes = new SerialQueue();

/**
 * A file that a user asked a tool to write. One that exists is replaced only with `overwrite`, or if this
 * process wrote it and it has not changed since.
 */
export class HostFile {
  /** Refuses at once, so that no work is done, and nothing taken from a machine, for a file that cannot be written. */
  static async claim(path: string, overwrite = false): Promise<HostFile> {
    const file = new HostFile(path, overwrite);
    await writes.run(() => file.#check());
    return file;
  }

  private constructor(
    readonly path: string,
    private readonly overwrite: boolean,
  ) {}

  /** Whole, or not at all. */
  write(content: FileContent): Promise<void> {
    return this.#replace(() => writeFileAtomic(this.path, content));
  }

  /** Moves a finished file of the same folder into place. */
  publish(finished: string): Promise<void> {
    return this.#replace(async () => {
      const target = await realpath(this.path).catch(() => this.path);
      const old = await stat(target).catch(() => undefined);
      // Some file systems, such as FAT, have no permissions to set.
      if (old) await chmod(finished, old.mode & 0o777).catch(() => {});
      await rename(finished, target).catch((cause: unknown) => {
        throw writeFailed(this.path, cause);
      });
    });
  }

  #replace(put: () => Promise<void>): Promise<void> {
    return writes.run(async () => {
      await this.#check();
      await put();
      const real = await realpath(this.path);
      written.delete(real);
      written.set(real, { size: (await stat(real)).size, digest: await digestOfContent({ copyOf: real }) });
      const [oldest] = written.keys();
      if (oldest !== undefined && written.size > MAX_REMEMBERED) written.delete(oldest);
    });
  }

  async #check(): Promise<void> {
    const { path } = this;
    const entry = await lstat(path).catch((cause: unknown) => {
      if (!hasCode(cause, "ENOENT")) throw writeFailed(path, cause);
    });
    if (!entry) return;
    const file = await stat(path).catch(() => undefined);
    if (file && !file.isFile()) {
      const problem = file.isDirectory() ? "is a folder. Add the file's name" : "is not a regular file";
      throw new RetroError("not-a-file", "caller", `${path} ${problem}.`);
    }
    if (this.overwrite) return;
    const ours = file && written.get(await realpath(path));
    if (ours && ours.size === file.size && ours.digest === (await digestOfContent({ copyOf: path }))) return;
    const problem = ours ? "has changed since it was written from here" : "already exists";
    throw new RetroError(
      "exists",
      "caller",
      `${path} ${problem}. Give another path, or overwrite: true to replace it.`,
    );
  }
}
