// A client of the SDK's second major version, which also knows MCP 2026-07-28.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { install } from "../../src/install.js";
import { SERVERS } from "../../src/workspace.js";
import { SEARCH_TOOLS } from "../support/jobs.js";
import { installedPackage, RELEASE } from "../support/projects.js";

const FOLDER = join(RELEASE, "next-revision");
const CLIENT = `
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [script, tool, mode] = process.argv.slice(2);
const client = new Client({ name: "check", version: "1" }, mode === "default" ? {} : { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command: process.execPath, args: [script] }));
await client.listTools();
const { structuredContent } = await client.callTool({ name: tool, arguments: { query: "screen" } });
console.log(client.getNegotiatedProtocolVersion(), structuredContent.results[0].uri);
await client.close();
`;

beforeAll(async () => {
  await install(FOLDER, ["@modelcontextprotocol/client@2.6.0"]);
  await writeFile(join(FOLDER, "client.js"), CLIENT);
});

describe.each(SERVERS)("%s", (server) => {
  test.each(["default", "auto"])("serves that client in its %s mode", async (mode) => {
    const script = join(installedPackage(server), `bin/${server}.js`);
    const { stdout } = await execa(process.execPath, ["client.js", script, SEARCH_TOOLS[server], mode], {
      cwd: FOLDER,
    });
    expect(stdout).toContain(`2025-11-25 ${server}://docs/`);
  });
});
