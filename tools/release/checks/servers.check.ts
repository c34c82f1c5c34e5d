import { existsSync } from "node:fs";
import { join } from "node:path";
import { freePort, temporaryFolder } from "@retro/test-kit";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { install, installedMegabytes, MAX_INSTALLED_MB } from "../src/install.js";
import { tarballsFor } from "../src/pack.js";
import { SERVERS, type Server } from "../src/workspace.js";
import { connect, testJobs } from "./support/jobs.js";
import { commandIn, HAS_HOST_SHELL, projectOf, RELEASE } from "./support/projects.js";

describe("installed alone from tarballs", () => {
  testJobs({ project: projectOf });

  test.each(SERVERS)("%s is within its size", (server) => {
    expect(installedMegabytes(projectOf(server))).toBeLessThan(MAX_INSTALLED_MB[server]);
  });
});

describe("optional dependencies", () => {
  async function installWithout(server: Server, dependency: string): Promise<string> {
    const project = temporaryFolder(onTestFinished);
    await install(project, ["--omit=optional", ...tarballsFor(RELEASE, [server])]);
    expect(existsSync(join(project, "node_modules", dependency))).toBe(false);
    return project;
  }

  async function openAbsentDevice(project: string): Promise<unknown> {
    const client = await connect(project, "msx-mcp");
    return client.call("msx_agent_connect", { device: join(project, "no-such-port") });
  }

  // These words come from the operating system, through the native binding.
  test("serialport loads", async () => {
    await expect(openAbsentDevice(projectOf("msx-mcp"))).rejects.toThrow(/No such file|not found|error code/);
  });

  test("without serialport, msx-mcp says how to get it", async () => {
    const project = await installWithout("msx-mcp", "serialport");
    await expect(openAbsentDevice(project)).rejects.toThrow("npm install serialport");
  });

  test.runIf(HAS_HOST_SHELL)("without node-pty, dos-mcp and its simulator say how to get it", async () => {
    const project = await installWithout("dos-mcp", "@lydell/node-pty");
    const advice = "Install again with optional dependencies";
    const client = await connect(project, "dos-mcp", {}, ["--local-shell"]);
    await expect(client.call("dos_get_status")).rejects.toThrow(advice);
    const options = ["--bind", `127.0.0.1:${await freePort()}`, "--password", "release"];
    const simulator = await execa(commandIn(project, "dos-mcp-simulator"), options, { reject: false });
    expect(simulator).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(advice) });
  });
});
