import { startServer } from "@retro/test-kit/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { FIXTURE, INITIALIZE, launch, type Running, seen } from "./support.js";

describe.concurrent("the command line", () => {
  test("--version and --help print and end", async () => {
    expect(await launch(["--version"]).ended).toEqual({ status: 0, stdout: "1.2.3\n", stderr: "" });
    const { stdout } = await launch(["--help"]).ended;
    expect(stdout).toContain("FIXTURE_MCP_TOKEN");
    expect(stdout).toContain("  machine  hold, wait, end, release, events\n");
  });

  test("doctor fails only for what is missing", async () => {
    expect(await launch(["doctor"]).ended).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^optional +emulator +absent\n +Install it\.$/m),
    });
    const { status, stdout } = await launch(["doctor", "--json"], { FIXTURE_CHECK: "missing" }).ended;
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      checks: [{ status: "ok" }, { status: "missing" }],
    });
  });

  test.each([
    ["--tools basic,nope", "The groups are basic, machine."],
    ["--transport sse", "Use stdio or http."],
    // Without --transport http, a broken check could still bind nothing.
    ["--host 0.0.0.0", "Only loopback"],
    ["--port 65536", "0 to 65535"],
    ["--port 0", "--port needs --transport http."],
    ["--transport http --port 0 --token=", "The token must be"],
    ["docter", "unknown command 'docter'"],
  ])("%s is refused in one line", async (line, message) => {
    const { status, stdout, stderr } = await launch(line.split(" ")).ended;
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr.trimEnd().split("\n")).toEqual([expect.stringContaining(message)]);
  });
});

test("--tools offers the chosen groups and the search tool", async () => {
  const client = await startServer(FIXTURE, { args: ["--tools", " Machine, "] });
  onTestFinished(client.close);
  const { tools } = await client.mcp.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["hold", "wait", "end", "release", "events", "docs_search"]);
  await expect(client.call("echo")).rejects.toThrow("Add the group basic");
});

describe.concurrent("stopping", () => {
  async function busyServer(env: Record<string, string> = {}): Promise<Running> {
    const server = launch([], env);
    const calls = [
      { name: "hold", arguments: { id: "first" } },
      { name: "hold", arguments: { id: "queued" } },
      { name: "echo", arguments: { text: "noisy" } },
    ].map((params, index) => ({ jsonrpc: "2.0", id: index + 2, method: "tools/call", params }));
    for (const message of [INITIALIZE, ...calls]) server.child.stdin.write(`${JSON.stringify(message)}\r\n`);
    await expect.poll(() => server.output.stdout).toContain("noisy");
    return server;
  }

  // On Windows, sending a signal kills the process outright.
  const signals = process.platform === "win32" ? [] : (["SIGINT", "SIGTERM", "SIGHUP"] as const);
  test.each(["stdin", ...signals] as const)(
    "%s aborts the calls, then shuts down once; stdout holds only the protocol",
    async (way) => {
      const { child, ended } = await busyServer();
      if (way === "stdin") child.stdin.end();
      else child.kill(way);
      const { status, stdout, stderr } = await ended;
      expect([status, stderr]).toEqual([0, "stray log\nshutdown after: first aborted\n"]);
      const replies = stdout.trimEnd().split("\n");
      expect(replies.map((line): unknown => JSON.parse(line))).toMatchObject([{ id: 1 }, { id: 4 }]);
    },
  );

  test("a client that stops reading counts as gone", async () => {
    const { child, ended } = await busyServer();
    child.stdout.destroy();
    child.stdin.write('{"jsonrpc":"2.0","id":9,"method":"ping"}\n');
    expect(await ended).toMatchObject({ status: 0, stderr: expect.stringContaining("first aborted") });
  });

  test("so does one that keeps asking and leaves 128 MiB of answers unread", async () => {
    const { child, ended } = await busyServer();
    child.stdout.pause();
    child.on("exit", () => child.stdout.destroy());
    child.stdin.on("error", () => {});
    const params = { name: "echo", arguments: { mode: "slow", text: "x".repeat(4 << 20) } };
    for (let id = 10; id < 30; id++)
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params })}\n`);
    expect((await ended).stderr).toMatch(/134217728 bytes unread.*first aborted/s);
  });

  test("a shutdown that hangs is given up", async () => {
    const { child, ended } = await busyServer({ FIXTURE_HANG: "1" });
    child.stdin.end();
    expect(await ended).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("did not finish within 3 s"),
    });
  });
});

test("a full queue refuses more calls, but not those that take no turn", async () => {
  const client = await startServer(FIXTURE);
  onTestFinished(client.close);
  const hold = (id: number) => client.call("hold", { id: `${id}` });
  const [first] = Array.from({ length: 256 }, (_, id) => hold(id).catch(() => {}));
  await expect(hold(256)).rejects.toThrow(/256 calls are unfinished.*\(busy\)/);
  await client.call("release", { id: "0" });
  await first;
  const other = client.call("hold", { id: "other", machine: "b" });
  await seen(client, "other started");
  await client.call("release", { id: "other" });
  expect(await other).toEqual({ id: "other" });
});
