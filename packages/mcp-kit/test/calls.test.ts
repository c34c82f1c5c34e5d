import { connectHttp, startServer, type TestClient } from "@retro/test-kit/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { events, FIXTURE, launchHttp, seen, TOKEN } from "./support.js";

describe.each(["stdio", "http"])("over %s", (transport) => {
  let client: TestClient<unknown>;
  let log: () => string;
  let stopServer = (): unknown => undefined;

  beforeAll(async () => {
    if (transport === "stdio") {
      client = await startServer(FIXTURE);
      log = client.stderr;
    } else {
      const server = await launchHttp();
      stopServer = () => server.child.kill();
      log = () => server.output.stderr;
      client = await connectHttp(server.url, TOKEN);
    }
  });
  afterAll(async () => {
    await client.close();
    stopServer();
  });

  test("the server introduces itself", () => {
    expect(client.mcp.getServerVersion()).toMatchObject({ name: "fixture-mcp", version: "1.2.3" });
    expect(client.mcp.getInstructions()).toBe("Call echo.");
  });

  test("a listed tool has its hints and nothing needless in its schemas", async () => {
    const { tools } = await client.mcp.listTools();
    expect(JSON.stringify(tools)).not.toMatch(/\$schema|900719925474|propertyNames/);
    expect(JSON.stringify(tools.map((tool) => tool.outputSchema))).not.toContain("additionalProperties");
    expect(tools.filter((tool) => !tool.outputSchema).map((tool) => tool.name)).toEqual(["picture"]);
    expect(tools[0]).toMatchObject({
      title: "The echo tool",
      annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
      inputSchema: {
        required: ["text"],
        additionalProperties: false,
        properties: { count: { type: "integer", minimum: 1, maximum: 9, default: 1 } },
      },
    });
  });

  test("text and structured content agree, with defaults applied and null taken as absent", async () => {
    const text = '{"text":"é\\n","count":1,"matched":null,"span":[1,"a"],"rows":[{"value":1}]}';
    expect(
      await client.mcp.callTool({ name: "echo", arguments: { text: "é\n", count: null, mode: null } }),
    ).toStrictEqual({ content: [{ type: "text", text }], structuredContent: JSON.parse(text) });
  });

  test("an image comes with its facts and no structured content", async () => {
    expect(await client.image("picture")).toStrictEqual({
      png: Buffer.of(137, 80, 78, 71),
      facts: { width: 320 },
    });
    expect(await client.mcp.callTool({ name: "picture" })).not.toHaveProperty("structuredContent");
  });

  test.each([
    [{ txt: "a" }, 'Unknown argument "txt". echo accepts: text, count, address, mode, values, keys.'],
    [
      { toString: null },
      'Unknown argument "toString". echo accepts: text, count, address, mode, values, keys.',
    ],
    [{ text: undefined }, "text is required."],
    [{ text: null }, "text must be a string, not null."],
    [{ count: 10, mode: "x" }, 'count must be at most 9, not 10. mode must be one of fast, slow, not "x".'],
    [{ count: 1.5 }, "count must be an integer, not 1.5."],
    [{ count: "x".repeat(5000) }, `count must be a number, not "${"x".repeat(39)}….`],
    [{ address: true }, "address must be a string or a number, not true."],
    [{ address: -1 }, "address must be at least 0, not -1."],
    [{ values: { ax: "x" } }, 'values.ax must be a number, not "x".'],
    [{ keys: ["a", 2] }, "keys[1] must be a string, not 2."],
    [{ keys: ["a", "b", "c"] }, 'keys must be at most 2 items long, not ["a","b","c"].'],
  ])("wrong arguments get a short message (%#)", async (args, message) => {
    await expect(client.call("echo", { text: "a", ...args })).rejects.toThrow(
      new Error(`${message} (bad-argument)`),
    );
  });

  test("numbers sent as text are understood, and a long result is cut", async () => {
    const result = await client.call("echo", { text: "x".repeat(50_000), count: "3" });
    expect(result).toMatchObject({ count: 3, note: expect.stringContaining("of 50000 characters") });
    expect(JSON.stringify(result).length).toBeLessThan(40_000);
  });

  test("a tool that ends the machine cuts the waits before it short, and no other call", async () => {
    const cutShort = () => expect(client.call("wait")).rejects.toThrow("cut short by end. (cancelled)");
    const waits = [cutShort(), cutShort()];
    const held = client.call("hold", { id: "kept", machine: "b" });
    await seen(client, "kept arrived");
    const ended = client.call("end");
    await Promise.all(waits);
    await seen(client, "kept started");
    await client.call("release", { id: "kept" });
    expect(await Promise.all([held, ended])).toEqual([{ id: "kept" }, {}]);
  });

  test("a deliberate error is its message and code; any other is internal and logged", async () => {
    await expect(client.call("fail", { how: "refusal" })).rejects.toThrow(
      new Error("The CPU is running. Call pause first. (running)"),
    );
    await expect(client.call("fail", { how: "bug" })).rejects.toThrow(
      new Error("Internal error in fail: a slip (internal)"),
    );
    await expect(client.call("fail", { how: "misfit" })).rejects.toThrow(
      /output schema\. value.*\(internal\)$/,
    );
    await expect.poll(log).toMatch(/TypeError: a slip\n\s+at .*server\.js/);
    expect(log()).not.toContain("The CPU is running");
    await expect(client.call("nothing")).rejects.toThrow('There is no tool "nothing"');
  });

  test("calls to one machine take turns, while other machines and unqueued tools go on", async () => {
    const calls = [];
    for (const [id, machine] of Object.entries({ q1: "a", q2: "a", q3: "a", q4: "b" })) {
      calls.push(client.call("hold", { id, machine }));
      await seen(client, `${id} arrived`);
    }
    for (const id of ["q4", "q1", "q2", "q3"]) {
      await seen(client, `${id} started`);
      await client.call("release", { id });
    }
    expect(await Promise.all(calls)).toEqual([{ id: "q1" }, { id: "q2" }, { id: "q3" }, { id: "q4" }]);
    expect(String(await events(client, "q"))).toBe(
      "q1 arrived,q1 started,q2 arrived,q3 arrived,q4 arrived,q4 started,q4 ended," +
        "q1 ended,q2 started,q2 ended,q3 started,q3 ended",
    );
  });

  test("cancelling aborts a running call, and a queued one never starts", async () => {
    const aborts = [];
    for (const id of ["c1", "c2"]) {
      const controller = new AbortController();
      const refused = expect(client.call("hold", { id }, { signal: controller.signal })).rejects.toThrow();
      await seen(client, `${id} arrived`);
      aborts.unshift(async () => {
        controller.abort();
        await refused;
        await client.mcp.ping();
      });
    }
    for (const abort of aborts) await abort();
    const next = client.call("hold", { id: "c3" });
    await seen(client, "c3 started");
    await client.call("release", { id: "c3" });
    await next;
    expect(await events(client, "c1")).toEqual(["c1 arrived", "c1 started", "c1 aborted"]);
    expect(await events(client, "c2")).toEqual(["c2 arrived"]);
  });

  test("progress is throttled, only rises, and needs a token", async () => {
    const errors: Error[] = [];
    client.mcp.onerror = (error) => errors.push(error);
    await client.call("count", { to: 1000 });
    expect(errors).toEqual([]);

    const reports: number[] = [];
    await client.call("count", { to: 1000 }, { onProgress: ({ progress }) => reports.push(progress) });
    expect([reports.at(0), reports.at(-1)]).toEqual([1, 1000]);
    expect(reports.length).toBeLessThan(100);
    expect(reports).toEqual([...new Set(reports)].sort((a, b) => a - b));
  });

  test("silent calls send heartbeats, running or queued", async () => {
    const messages: Record<string, string | undefined> = {};
    const calls = [];
    for (const id of ["h1", "h2"]) {
      calls.push(client.call("hold", { id }, { onProgress: ({ message }) => (messages[id] = message) }));
      await seen(client, `${id} arrived`);
    }
    await expect.poll(() => messages).toEqual({ h1: "Running", h2: "Waiting for an earlier call" });
    await client.call("release", { id: "h1" });
    await seen(client, "h2 started");
    await client.call("release", { id: "h2" });
    await Promise.all(calls);
  });

  test("prompts are listed, filled in and checked", async () => {
    const get = (args: Record<string, string>) => client.mcp.getPrompt({ name: "start", arguments: args });
    expect((await client.mcp.listPrompts()).prompts).toMatchObject([{ name: "start", title: "Start" }]);
    expect((await get({ program: "A.COM", goal: "" })).messages).toEqual([
      { role: "user", content: { type: "text", text: "Run A.COM and look around." } },
    ]);
    await expect(get({})).rejects.toThrow("-32602: program is required.");
    await expect(get({ prog: "A" })).rejects.toThrow("start accepts: program, goal.");
    await expect(client.mcp.getPrompt({ name: "stop" })).rejects.toThrow('no prompt "stop"');
  });
});
