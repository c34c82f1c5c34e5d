// What each server must do once it is installed, however it got there.

import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { spawnOwned } from "@retro/core";
import { freePort, guestProgram, temporaryFolder } from "@retro/test-kit";
import { startServer, type TestClient } from "@retro/test-kit/client";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { ROOT, readManifest, SERVERS, type Server } from "../../src/workspace.js";
import { commandIn, HAS_HOST_SHELL, hasOpenMsx, installedPackage } from "./projects.js";

export interface Installation {
  /** Where npm put the server's commands. */
  project(server: Server): string;
  /** The folder whose node_modules holds the server, if that is not the project. */
  bundle?: string;
}

export const SEARCH_TOOLS: Record<Server, string> = {
  "msx-mcp": "msx_docs_search",
  "dosbox-mcp": "docs_search",
  "dos-mcp": "dos_docs_search",
};
const FIRMWARE = [
  { server: "msx-mcp", files: ["MSXAI.COM", "MSXAI.ROM", "BADINIT.COM", "README.TXT"] },
  { server: "dos-mcp", files: ["RA-TSR.COM", "RAGENT.COM", "README.TXT"] },
] as const;
const PNG_SIGNATURE = "\x89PNG";

/** Starts the server that is installed under `project`, in an empty folder, until the test ends. */
export async function connect(
  project: string,
  server: Server,
  env: Record<string, string> = {},
  args: readonly string[] = [],
): Promise<TestClient> {
  const cwd = temporaryFolder(onTestFinished);
  const script = join(installedPackage(server, project), `bin/${server}.js`);
  const client = await startServer(script, { cwd, env, args });
  onTestFinished(client.close);
  return client;
}

export function testJobs({ project, bundle }: Installation): void {
  const start = (server: Server, env?: Record<string, string>) =>
    connect(bundle ?? project(server), server, env);

  test.each(SERVERS)("%s is a command, and brings its manual", async (server) => {
    const { stdout } = await execa(commandIn(project(server), server), ["--version"]);
    expect(stdout).toBe(readManifest(join(ROOT, "packages", server)).version);

    const client = await start(server);
    const uris = (await client.mcp.listResources()).resources.map(({ uri }) => uri);
    expect(uris).toEqual(expect.arrayContaining([`${server}://docs/index`, `${server}://docs/${server}`]));
    for (const uri of uris) {
      const { contents } = await client.mcp.readResource({ uri });
      expect(contents, uri).toMatchObject([{ text: expect.stringMatching(/^# /) }]);
    }
    const found = await client.call(SEARCH_TOOLS[server], { query: "screen" });
    expect(JSON.stringify(found)).toContain(`${server}://docs/`);
  });

  test.each(FIRMWARE)("$server writes the checkout's firmware", async ({ server, files }) => {
    const [installed, expected] = [temporaryFolder(onTestFinished), temporaryFolder(onTestFinished)];
    await execa(commandIn(project(server), server), ["firmware", installed]);
    await execa(process.execPath, [join(ROOT, "packages", server, `bin/${server}.js`), "firmware", expected]);
    for (const file of files) {
      expect(readFileSync(join(installed, file)).equals(readFileSync(join(expected, file))), file).toBe(true);
    }
  });

  test("dosbox-mcp stops a program at a watchpoint, shows its screen and runs it to the end", async () => {
    const program = join(temporaryFolder(onTestFinished), "RINGS.COM");
    copyFileSync(guestProgram("RINGS.COM"), program);
    const client = await start("dosbox-mcp");
    await client.call("launch", { program });
    await client.call("breakpoint_set", { address: "A000:F9FF", kind: "write" });
    expect(await client.call("continue")).toMatchObject({ reason: "watchpoint" });
    expect((await client.image("screenshot")).png.toString("latin1", 0, 4)).toBe(PNG_SIGNATURE);
    await client.call("breakpoint_delete");
    await client.call("send_keys", { keys: ["ENTER"] });
    expect(JSON.stringify(await client.call("continue"))).toContain("64000 pixels plotted");
  });

  test.runIf(HAS_HOST_SHELL)("dos-mcp runs a command on its simulator, and fetches the result", async () => {
    const root = temporaryFolder(onTestFinished);
    const target = `127.0.0.1:${await freePort()}`;
    const options = ["--bind", target, "--password", "release", "--root", root, "--allow-file-read"];
    const simulator = await spawnOwned(commandIn(project("dos-mcp"), "dos-mcp-simulator"), options);
    onTestFinished(simulator.kill);
    // It gives this warning once it listens.
    await expect.poll(simulator.stderrTail).toContain("no sandbox");

    const client = await start("dos-mcp", {
      DOS_MCP_TARGET: target,
      DOS_MCP_PASSWORD: "release",
      DOS_MCP_ALLOW_FILE_READ: "1",
    });
    const { output } = await client.call("dos_run_command", { command: "echo $((8000 + 86)) | tee CPU.TXT" });
    expect(output).toBe("8086");
    await client.call("dos_download_file", { path: "CPU.TXT", local_path: join(root, "copy") });
    expect(readFileSync(join(root, "copy"), "utf8")).toBe("8086\n");
  });

  test.runIf(hasOpenMsx())("msx-mcp boots a cartridge, and reads through the bench's agent", async () => {
    const client = await start("msx-mcp");
    await client.call("msx_local_boot", { profile: "cbios", cartridge: guestProgram("BALL.ROM") });
    expect((await client.image("msx_local_screenshot")).png.toString("latin1", 0, 4)).toBe(PNG_SIGNATURE);

    const { agent } = await client.call("msx_tcp_bench_start");
    const { version } = readManifest(join(ROOT, "packages/msx-mcp"));
    expect(z.object({ version: z.string() }).parse(agent).version).toBe(version);
    await client.call("msx_local_memory_write", { address: "9000", data_hex: "C0 FF EE" });
    const read = await client.call("msx_agent_memory_read", { address: "9000", length: 3 });
    expect(JSON.stringify(read)).toMatch(/C0 ?FF ?EE/i);
  });
}
