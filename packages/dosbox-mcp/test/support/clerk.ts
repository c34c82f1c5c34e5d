import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { temporaryFolder } from "@retro/test-kit";
import type { TestClient } from "@retro/test-kit/client";
import { onTestFinished } from "vitest";

/** int 21h; jmp back. The test fills in the registers. */
const PROGRAM = Buffer.of(0xcd, 0x21, 0xeb, 0xfc);
const ACCENTS: Record<string, number> = { é: 0x82, É: 0x90, Ñ: 0xa5 };
const TEXT_AT = 0x200;
const SECOND_TEXT_AT = 0x280;

type Fields = Record<string, unknown>;

/** The text of every file under a folder, by its path with `/`. */
export function contentsOf(folder: unknown): Record<string, string> {
  const files = readdirSync(String(folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "CLERK.COM")
    .map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    files.map((file) => [relative(String(folder), file).replaceAll("\\", "/"), readFileSync(file, "utf8")]),
  );
}

/** A guest in a folder of its own that makes whichever DOS calls it is told to. */
export class Clerk {
  readonly folder = temporaryFolder(onTestFinished);

  constructor(
    public client: TestClient,
    private readonly backend: string,
    files: Record<string, string> = {},
  ) {
    writeFileSync(this.at("CLERK.COM"), PROGRAM);
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.at(name)), { recursive: true });
      writeFileSync(this.at(name), text);
    }
  }

  at(name: string): string {
    return join(this.folder, name);
  }

  launch(options: Fields = {}): Promise<Fields> {
    return this.client.call("launch", { program: this.at("CLERK.COM"), backend: this.backend, ...options });
  }

  /** DX points to `text` and DI to `second`, where they are given. */
  async dos(values: Record<string, number>, text?: string, second?: string) {
    const { call } = this.client;
    for (const [at, given] of [
      [TEXT_AT, text],
      [SECOND_TEXT_AT, second],
    ] as const) {
      if (given === undefined) continue;
      const data_hex = Buffer.from(
        [...`${given}\0`].map((letter) => ACCENTS[letter] ?? letter.charCodeAt(0)),
      ).toString("hex");
      await call("memory_write", { address: `DS:${at.toString(16)}`, data_hex });
    }
    await call("register_write", {
      values: { ip: 0x100, cx: 0, dx: TEXT_AT, di: SECOND_TEXT_AT, ...values },
    });
    const { registers, flags_set } = await call("step_over");
    const register = (name: string): number => Number.parseInt(Object(registers)[name], 16);
    const [ax, bx, cx, dx] = [register("ax"), register("bx"), register("cx"), register("dx")];
    return { ax, bx, cx, dx, failed: /\bCF\b/i.test(String(flags_set)) };
  }

  /** Returns the handle of a file that has been made anew and is still open. */
  async begin(name: string, text: string): Promise<number> {
    const { ax: bx } = await this.dos({ ax: 0x3c00 }, name);
    await this.dos({ ax: 0x4000, bx, cx: text.length }, text);
    return bx;
  }

  async save(name: string, text: string): Promise<void> {
    await this.dos({ ax: 0x3e00, bx: await this.begin(name, text) });
  }

  async exit(): Promise<Fields> {
    await this.client.call("register_write", { values: { ip: 0x100, ax: 0x4c00 } });
    return this.client.call("continue");
  }

  /** A file's text on drive C. */
  async read(dos_path: string): Promise<string> {
    const local_path = join(temporaryFolder(onTestFinished), "copy");
    await this.client.call("file_get", { dos_path, local_path });
    return readFileSync(local_path, "utf8");
  }
}
