import { chmodSync, readFileSync, statSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, temporaryFolder } from "@retro/test-kit";
import { connectHttp } from "@retro/test-kit/client";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Dispatcher } from "../src/dispatcher.js";
import { serveHttp } from "../src/http/server.js";
import { events, INITIALIZE, launch, launchHttp, seen, TOKEN } from "./support.js";

const PING = { jsonrpc: "2.0", id: 2, method: "ping" };

let server: Awaited<ReturnType<typeof launchHttp>>;
beforeAll(async () => {
  server = await launchHttp();
});
afterAll(() => server.child.kill());

type Headers = Record<string, string>;

/** A GET if there is no body. Unlike fetch, node:http lets us set Host. */
function send(body: unknown, headers: Headers = {}, url = server.url): Promise<IncomingMessage> {
  const usual = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    authorization: `Bearer ${TOKEN}`,
  };
  return new Promise((resolve, reject) => {
    request(url, { method: body ? "POST" : "GET", headers: { ...usual, ...headers }, agent: false }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

async function statusOf(...args: Parameters<typeof send>): Promise<number | undefined> {
  const response = await send(...args);
  await text(response);
  return response.statusCode;
}

async function openSession(url = server.url): Promise<Headers> {
  const response = await send(INITIALIZE, {}, url);
  await text(response);
  return { "mcp-session-id": String(response.headers["mcp-session-id"]) };
}

test.each([
  ["host", "localhost:PORT", 200],
  ["host", "[::1]:PORT", 200],
  ["host", "other.example:PORT", 403],
  ["host", "127.0.0.1.other.example:PORT", 403],
  ["origin", "http://LOCALHOST:PORT", 200],
  ["origin", "http://other.example:PORT", 403],
  ["origin", "http://localhost:1", 403],
  ["origin", "null", 403],
  ["authorization", `bearer ${TOKEN}`, 200],
  ["authorization", `Bearer ${TOKEN}x`, 401],
  ["authorization", "", 401],
  ["mcp-session-id", "unknown", 404],
])("%s: %s gets %i", async (name, value, status) => {
  expect(await statusOf(INITIALIZE, { [name]: value.replace("PORT", server.url.port) })).toBe(status);
});

test("other paths, requests outside a session and large bodies are refused", async () => {
  expect(await statusOf(INITIALIZE, {}, new URL("/other", server.url))).toBe(404);
  expect(await statusOf(PING)).toBe(400);
  const response = await send(PING, { "content-length": String(10 * 1024 * 1024 + 1) });
  expect([response.statusCode, await text(response)]).toEqual([413, expect.stringContaining("10485760")]);
  await expect(connectHttp(server.url)).rejects.toThrow("Authorization: Bearer");
});

test("given no token, it keeps one that only its user can read, and says where", async () => {
  const folder = temporaryFolder(onTestFinished);
  const file = join(folder, "http-token");
  async function tokenOfOneStart(): Promise<string> {
    const { url, child, output } = await launchHttp({ FIXTURE_MCP_STATE_DIR: folder });
    onTestFinished(() => void child.kill());
    const token = readFileSync(file, "utf8").trim();
    expect(output.stderr).toContain(file);
    expect(output.stderr).not.toContain(token);
    expect(await statusOf(INITIALIZE, { authorization: "" }, url)).toBe(401);
    expect(await statusOf(INITIALIZE, { authorization: `Bearer ${token}` }, url)).toBe(200);
    return token;
  }
  const first = await tokenOfOneStart();
  expect(await tokenOfOneStart()).toBe(first);
  if (process.platform === "win32") return;
  expect(statSync(file).mode & 0o777).toBe(0o600);
  chmodSync(file, 0o644);
  expect(await tokenOfOneStart()).not.toBe(first);
});

test("a port in use is a one-line error", async () => {
  const { status, stderr } = await launch([
    "--transport",
    "http",
    "--port",
    server.url.port,
    "--token",
    TOKEN,
  ]).ended;
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^error: Port \d+ on 127.0.0.1 is in use.*\n$/),
  ]);
});

test("sessions share state and queues, and ending one aborts only its own calls", async () => {
  const [first, second] = await Promise.all([connectHttp(server.url, TOKEN), connectHttp(server.url, TOKEN)]);
  onTestFinished(second.close);
  const dropped = expect(first.call("hold", { id: "s1" })).rejects.toThrow();
  await seen(second, "s1 started");
  const waiting = second.call("hold", { id: "s2" });
  await seen(first, "s2 arrived");
  await first.close();
  await seen(second, "s2 started");
  await second.call("release", { id: "s2" });
  await Promise.all([dropped, waiting]);
  expect(String(await events(second, "s"))).toBe(
    "s1 arrived,s1 started,s2 arrived,s1 aborted,s2 started,s2 ended",
  );
});

test("the stream of a cancelled call is closed", async () => {
  const session = await openSession();
  const params = { name: "hold", arguments: { id: "x" } };
  const stream = await send({ jsonrpc: "2.0", id: 7, method: "tools/call", params }, session);
  await statusOf({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } }, session);
  expect(await text(stream)).toBe("");
});

test("at the cap the longest idle session gives way, and one in use never does", async () => {
  const { url, child } = await launchHttp();
  onTestFinished(() => void child.kill());
  const oldest = await openSession(url);
  const streams = [];
  for (let count = 0; count < 64; count++) streams.push(await send(undefined, await openSession(url), url));
  expect(streams.filter((stream) => stream.statusCode === 200)).toHaveLength(64);
  expect(await statusOf(PING, oldest, url)).toBe(404);
  expect(await statusOf(INITIALIZE, {}, url)).toBe(503);
  for (const stream of streams) stream.destroy();
  await expect.poll(() => statusOf(INITIALIZE, {}, url)).toBe(200);
});

test("a session expires after half an hour with nothing open", async () => {
  const definition = {
    command: "idle",
    version: "1",
    description: "",
    instructions: "",
    tools: [],
    prompts: [],
    manual: { folder: "", searchTool: "search" },
    doctor: async () => [],
    shutdown: async () => {},
  };
  const port = await freePort();
  const url = new URL(`http://127.0.0.1:${port}/mcp`);
  const service = { definition, tools: [], dispatcher: new Dispatcher() };
  const endpoint = await serveHttp(service, { host: "127.0.0.1", port, token: TOKEN });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => {
    vi.useRealTimers();
    return endpoint.close();
  });
  const [idle, listening] = [await openSession(url), await openSession(url)];
  const stream = await send(undefined, listening, url);
  vi.advanceTimersByTime(30 * 60_000);
  expect([await statusOf(PING, idle, url), await statusOf(PING, listening, url)]).toEqual([404, 200]);
  stream.destroy();
});

test("a signal aborts the calls of every session before shutdown", async () => {
  const { url, child, ended } = await launchHttp();
  child.stdin.end();
  const client = await connectHttp(url, TOKEN);
  const dropped = expect(client.call("hold", { id: "last" })).rejects.toThrow();
  await seen(client, "last started");
  child.kill();
  expect(await ended).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringContaining("last aborted"),
  });
  await client.close();
  await dropped;
});
