import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startAgent } from "@retro/msx-bench";
import { guestProgram, hasTool } from "@retro/test-kit";
import { connectHttp, startServer } from "@retro/test-kit/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { PACKAGES } from "../src/workspace.js";
import { hasOpenMsx } from "./support/projects.js";
import { Readme } from "./support/readme.js";

const hasQemu = (): boolean => hasTool("qemu-system-i386", "qemu-system-x86");

/** What an example needs beside Node. */
const NEEDS: Record<string, () => boolean> = {
  "dosbox-embedded": () => hasTool("gdb", "gdb"),
  "gdb-rsp": hasQemu,
  "msx-machine": () => hasOpenMsx() && hasTool(process.env.Z80ASM ?? "z80asm", "z80asm"),
  "msx-mcp": hasOpenMsx,
  "msx-wire": hasOpenMsx,
  "openmsx-ctl": hasOpenMsx,
  qmp: hasQemu,
};

async function runLibrary(readme: Readme): Promise<void> {
  await readme.runShell();
  await readme.runScript();
}

async function runServer(readme: Readme, stateFolder = ""): Promise<void> {
  await readme.runShell();
  const token = readFileSync(join(stateFolder, "http-token"), "utf8").trim();
  const client = await connectHttp(`http://127.0.0.1:${readme.ports[0]}/mcp`, token);
  onTestFinished(client.close);
  expect((await client.mcp.listTools()).tools).not.toEqual([]);
}

/** The examples that are not a script which prints. */
const OTHERWISE: Record<string, (readme: Readme) => Promise<void>> = {
  "dosbox-mcp": (readme) => runServer(readme, process.env.DOSBOX_MCP_STATE_DIR),
  "msx-mcp": (readme) => runServer(readme, process.env.MSX_AI_STATE_DIR),
  async "dos-mcp"(readme) {
    expect(await readme.runShell()).toMatch(/RA-TSR\.COM.*agent 1\.0/s);
  },
  async "dosbox-embedded"(readme) {
    readme.save("GAME.EXE", readFileSync(guestProgram("FILES.EXE")));
    expect(await readme.runShell()).toMatch(/^=> 0x\w+:\s+\w+/m);
  },
  async "mcp-kit"(readme) {
    readme.save("README.md", "# Counter\n\nIt counts.\n");
    const client = await startServer(readme.save("counter.mjs", readme.block("js")), { cwd: readme.project });
    onTestFinished(client.close);
    await client.call("add");
    expect(await client.call("add", { amount: 2 })).toEqual({ total: 3 });
  },
  async "msx-wire"(readme) {
    const msx = await startAgent({ form: "com", mode: "resident", driver: "unapi", files: {} });
    onTestFinished(() => msx.stop());
    // The second block goes on from the first, with the connection still open.
    const source = readme.block("js").replace("msx.close();", `${readme.block("js", 1)}$&`);
    await readme.runScript(source, ["127.0.0.1", String(msx.cable.port)]);
  },
};

describe.runIf(process.platform === "linux" && hasTool("ss", "iproute2"))("README examples", () => {
  for (const name of PACKAGES) {
    test.runIf(NEEDS[name]?.() ?? true)(name, async () => {
      await (OTHERWISE[name] ?? runLibrary)(await Readme.of(name));
    });
  }

  test("gdb-rsp's stub", async () => {
    const readme = await Readme.of("gdb-rsp");
    await readme.serveScript(readme.block("js", 1));
    await readme.runScript(`import { connect } from "node:net";
import { RspClient } from "@retro/gdb-rsp";
const gdb = await RspClient.connect(connect(${readme.ports[0]}, "127.0.0.1"));
console.log((await gdb.halt("query")).code); // 5
gdb.close();`);
  });

  test("qmp's server, with the client's example", async () => {
    const readme = await Readme.of("qmp");
    await readme.serveScript(readme.block("js", 1));
    // This server sends no events.
    await readme.runScript(readme.block("js").replace("// RESUME", ""));
  });
});
