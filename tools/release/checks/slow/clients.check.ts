// The MCP project's own tools, against each installed server.

import { once } from "node:events";
import { createServer, request, type Server } from "node:http";
import { join } from "node:path";
import { type OwnedChild, spawnOwned } from "@retro/core";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { install } from "../../src/install.js";
import { SERVERS } from "../../src/workspace.js";
import { SEARCH_TOOLS } from "../support/jobs.js";
import { commandIn, installedPackage, RELEASE } from "../support/projects.js";

const CLIENTS = ["@modelcontextprotocol/inspector@2.12.0", "@modelcontextprotocol/conformance@0.1.16"];
/** The others need the suite's own test tools, resources and prompts, or capabilities that we do not declare. */
const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "resources-list",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];
/** The Inspector needs Node 22.19 or later. */
const NODE_TOO_OLD = process.versions.node.localeCompare("22.19", "en", { numeric: true }) < 0;
const FOLDER = join(RELEASE, "clients");
const TOKEN = "release";
const Listing = z.object({ tools: z.array(z.object({ name: z.string() })) });

/** The Inspector keeps its settings in the home folder. */
const run = (command: string, args: readonly string[]) =>
  execa(commandIn(FOLDER, command), args, { cwd: FOLDER, env: { HOME: FOLDER, USERPROFILE: FOLDER } });

/** The conformance suite cannot send a token, so this adds it. All other headers pass as they are. */
async function withToken(url: string): Promise<{ proxy: Server; url: string }> {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${TOKEN}` };
    const onward = request(url, { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const { port } = z.object({ port: z.int() }).parse(proxy.address());
  return { proxy, url: `http://127.0.0.1:${port}/mcp` };
}

beforeAll(() => install(FOLDER, ["--engine-strict", ...CLIENTS]));

describe.skipIf(NODE_TOO_OLD).each(SERVERS)("%s", (server) => {
  const script = join(installedPackage(server), `bin/${server}.js`);
  let child: OwnedChild;
  let url: string;
  beforeAll(async () => {
    child = await spawnOwned(process.execPath, [
      script,
      "--transport",
      "http",
      "--port",
      "0",
      "--token",
      TOKEN,
    ]);
    url = await vi.waitUntil(() => /http:\S+\/mcp/.exec(child.stderrTail())?.[0] ?? "", { timeout: 60_000 });
  });
  afterAll(() => child.kill());

  test.each(["stdio", "http"])("the Inspector lists, calls and reads over %s", async (transport) => {
    const target = transport === "http" ? [url] : [process.execPath, script];
    const header = transport === "http" ? ["--header", `Authorization: Bearer ${TOKEN}`] : [];
    const inspect = async (...args: string[]): Promise<unknown> =>
      JSON.parse((await run("mcp-inspector", ["--cli", ...target, "--method", ...args, ...header])).stdout);
    // --strict fails on schemas that some clients cannot take.
    const { tools } = Listing.parse(await inspect("tools/list", "--strict"));
    expect(tools).toContainEqual({ name: SEARCH_TOOLS[server] });
    const found = await inspect(
      "tools/call",
      "--tool-name",
      SEARCH_TOOLS[server],
      "--tool-arg",
      "query=screen",
    );
    expect(JSON.stringify(found)).toContain(`${server}://docs/`);
    expect(await inspect("resources/read", "--uri", `${server}://docs/index`)).toMatchObject({
      contents: [{ text: expect.stringMatching(/^# /) }],
    });
  });

  test.each(SCENARIOS)("conformance: %s", async (scenario) => {
    const open = await withToken(url);
    onTestFinished(() => open.proxy.close().closeAllConnections());
    const { stdout } = await run("conformance", ["server", "--url", open.url, "--scenario", scenario]);
    expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  });
});
