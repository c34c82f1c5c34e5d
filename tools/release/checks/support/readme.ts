import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { spawnOwned } from "@retro/core";
import { freePort } from "@retro/test-kit";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { commandIn, installedPackage, projectOf } from "./projects.js";

const PORTS = /(?<=127\.0\.0\.1:|connect\(|listen\(|--(?:gdb|qmp|port) )\d{4,5}/g;
const INSTALLS = /^(npm install|sudo apt-get) /;

/** The examples of an installed package's README, run in its project. Their ports are swapped for free ones. */
export class Readme {
  private constructor(
    readonly project: string,
    private readonly text: string,
    readonly ports: readonly string[],
  ) {}

  static async of(name: string): Promise<Readme> {
    const text = readFileSync(join(installedPackage(name), "README.md"), "utf8");
    const ports = new Map<string, string>();
    for (const port of new Set(text.match(PORTS))) ports.set(port, String(await freePort()));
    const swapped = text.replace(PORTS, (port) => ports.get(port) ?? port);
    return new Readme(projectOf(name), swapped, [...ports.values()]);
  }

  block(language: "js" | "sh", index = 0): string {
    const block = [...this.text.matchAll(new RegExp(`^\`{3}${language}\n(.*?)^\`{3}`, "gms"))][index]?.[1];
    if (!block) throw new Error(`The README has no ${language} block number ${index + 1}.`);
    return block;
  }

  /** Runs the first shell block but for its installs, and returns what the foreground commands printed. */
  async runShell(): Promise<string> {
    const lines = this.block("sh").replace(/ +#.*/g, "").trim().split("\n");
    let printed = "";
    for (const line of lines.filter((text) => !INSTALLS.test(text))) {
      if (line.endsWith("&")) await this.serve("sh", ["-c", line.slice(0, -1)], line);
      else printed += (await execa("sh", ["-c", line], { ...this.options, stdin: "ignore" })).stdout;
    }
    return printed;
  }

  /** The comment after each `console.log` must be what it prints. `…` stands for any text. */
  async runScript(source = this.block("js"), args: readonly string[] = []): Promise<void> {
    const promised = [...source.matchAll(/console\.log\(.*; \/\/ (.*)/g)].map(([, line = ""]) =>
      line.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/ ?… ?/g, ".*"),
    );
    expect(promised, "the example says what it prints").not.toEqual([]);
    const { stdout } = await execa(
      process.execPath,
      [this.save("example.mjs", source), ...args],
      this.options,
    );
    expect(stdout).toMatch(new RegExp(`^${promised.join("\\s+")}\\s*$`, "s"));
  }

  /** Runs a script that listens, until the test ends. */
  serveScript(source: string): Promise<void> {
    return this.serve(process.execPath, [this.save("server.mjs", source)], source);
  }

  save(name: string, content: string | Buffer): string {
    writeFileSync(join(this.project, name), content);
    return join(this.project, name);
  }

  private get options(): { cwd: string; env: NodeJS.ProcessEnv } {
    const env = {
      ...process.env,
      PATH: `${commandIn(this.project, "")}${delimiter}${process.env.PATH}`,
      OPENMSX_HOME: join(this.project, "openmsx"),
    };
    return { cwd: this.project, env };
  }

  /** It asks `ss`, because a stub would take a connection for its client. */
  private async serve(command: string, args: readonly string[], source: string): Promise<void> {
    const child = await spawnOwned(command, args, this.options);
    onTestFinished(child.kill);
    for (const port of source.match(PORTS) ?? []) {
      const listening = async () => (await execa("ss", ["-Hlntu", `sport = :${port}`])).stdout;
      await expect.poll(async () => `${await listening()}\n${child.stderrTail()}`).toMatch(/^(tcp|udp) /);
    }
  }
}
