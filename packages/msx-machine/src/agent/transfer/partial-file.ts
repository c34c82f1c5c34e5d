import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { access, appendFile, constants, mkdir, open, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { HostFile, writeFailed } from "@retro/core";
import type { Digest, Sink } from "@retro/msx-wire";

/** A download, kept beside its target under a hidden name until it is whole. */
export class PartialFile implements Sink {
  readonly path: string;

  private constructor(
    readonly target: string,
    private readonly file: HostFile,
  ) {
    // A hash, because the target's own name may already be as long as a name can be.
    const name = createHash("sha256").update(basename(target)).digest("hex").slice(0, 12);
    this.path = join(dirname(target), `.${name}.msxpart`);
  }

  /** Refuses a target that could not be published. A link to a file is followed. */
  static async beside(path: string, overwrite: boolean): Promise<PartialFile> {
    const file = await HostFile.claim(path, overwrite);
    const partial = new PartialFile(await realpath(path).catch(() => path), file);
    await partial.#writing(async () => {
      await mkdir(dirname(partial.target), { recursive: true });
      await access(dirname(partial.target), constants.W_OK);
    });
    return partial;
  }

  digest(limit: number): Promise<Digest> {
    return this.#writing(async () => {
      const digest = { size: 0, crc: 0 };
      if (limit === 0 || !(await stat(this.path).catch(() => undefined))) return digest;
      const chunks: AsyncIterable<Buffer> = createReadStream(this.path, { end: limit - 1 });
      for await (const chunk of chunks) {
        digest.size += chunk.length;
        digest.crc = crc32(chunk, digest.crc);
      }
      return digest;
    });
  }

  truncate(size: number): Promise<void> {
    return this.#writing(async () => {
      const file = await open(this.path, constants.O_WRONLY | constants.O_CREAT);
      await file.truncate(size).finally(() => file.close());
    });
  }

  append(bytes: Uint8Array): Promise<void> {
    return this.#writing(() => appendFile(this.path, bytes, { flush: true }));
  }

  /** One rename, which FAT and exFAT have too. */
  publish(): Promise<void> {
    return this.file.publish(this.path);
  }

  async #writing<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      throw writeFailed(this.target, cause);
    }
  }
}
