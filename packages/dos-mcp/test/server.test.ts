import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startSimulator } from "@retro/dos-machine";
import { OPEN_KEY, passphraseKey } from "@retro/dos-udp";
import { isAlive, temporaryFolder } from "@retro/test-kit";
import { connectHttp, startServer, type TestClient } from "@retro/test-kit/client";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";

const SERVER = fileURLToPath(new URL("../bin/dos-mcp.js", import.meta.url));
const FILES = { DOS_MCP_ALLOW_FILE_READ: "1", DOS_MCP_ALLOW_FILE_WRITE: "1" };

/** The developer's own machines stay out of the tests. */
function environment(variables: Record<string, string> = {}): Record<string, string | undefined> {
  const cleared = Object.entries(process.env).map(([name, value]) => [
    name,
    /^DOS_MCP_(?!STATE_DIR)/.test(name) ? undefined : value,
  ]);
  return { ...Object.fromEntries(cleared), ...variables };
}

async function serve(variables?: Record<string, string>, ...args: string[]): Promise<TestClient> {
  const client = await startServer(SERVER, { env: environment(variables), args });
  onTestFinished(() => client.close());
  return client;
}

function run(variables: Record<string, string>, ...args: string[]) {
  return spawnSync(process.execPath, [SERVER, ...args], { encoding: "utf8", env: environment(variables) });
}

async function simulator(key: Buffer): Promise<string> {
  const { address, close } = await startSimulator({ root: temporaryFolder(onTestFinished), key, port: 0 });
  onTestFinished(close);
  return `${address.host}:${address.port}`;
}

test("this computer's shell is not offered unasked, and a misspelt variable is reported", async () => {
  const client = await serve({ DOS_MCP_HOST: "192.0.2.1", DOS_MCP_PASWORD: "quince" });
  expect((await client.call("dos_list_targets")).targets).toEqual([]);
  await expect(client.call("dos_run_command", { command: "id" })).rejects.toThrow("No machine is configured");
  await expect.poll(() => client.stderr()).toMatch(/ignores the variable DOS_MCP_HOST.*DOS_MCP_TARGET/);
  expect(client.mcp.getInstructions()).toContain("DOS_MCP_PASWORD. Did you mean DOS_MCP_PASSWORD?");
  expect(client.stderr() + client.mcp.getInstructions()).not.toContain("quince");
});

describe("with --local-shell", () => {
  const root = temporaryFolder(afterAll);
  let client: TestClient;
  beforeAll(async () => {
    client = await startServer(SERVER, {
      env: environment({ ...FILES, DOS_MCP_ROOT: root }),
      args: ["--local-shell"],
    });
    return () => client.close();
  });

  test("the tools keep their names, and their list stays within 15 KB", async () => {
    const listed = await client.mcp.listTools();
    expect(listed.tools.map(({ name }) => name.replace(/^dos_/, "")).join(" ")).toBe(
      "list_targets get_status get_capabilities capture_screen send_keys wait_for run_command capture_graphics " +
        "download_file upload_file list_files delete_file make_directory docs_search",
    );
    expect(JSON.stringify(listed).length).toBeLessThan(15_000);
  });

  test("the host shell starts on first use, with a warning", async () => {
    const { targets } = await client.call("dos_list_targets");
    expect(targets).toMatchObject([{ selector: "local", source: "linux", connected: false }]);
    expect((await client.call("dos.get_status")).warning).toContain("no sandbox");
    expect(client.stderr()).toContain("no sandbox");
    expect(await client.call("dos_run_command", { command: "seq 1500\r\n" })).toMatchObject({
      output: expect.stringMatching(/^501\n.*\n1500$/s),
      finished: true,
      truncated: true,
    });
  });

  test("keys can be sent during a wait, and a change since the last look is not missed", async () => {
    const waiting = client.call("dos_wait_for", { text: "42!", timeout: 30 });
    await client.call("dos_send_keys", {
      text: "echo $((6*7))!; until [ -e GO ]; do sleep 0.05; done; echo went; : >GONE\r\n",
    });
    expect((await waiting).matched).toBe("42!");
    await writeFile(join(root, "GO"), "");
    await expect.poll(() => readdir(root)).toContain("GONE");
    expect(await client.call("dos_wait_for", { until: "change" })).toMatchObject({
      matched: "change",
      text: expect.arrayContaining(["went"]),
    });
  });

  test("Base64 may be wrapped, and a large file needs a host path", async () => {
    const data = Buffer.alloc(65_537, "dos");
    const content_base64 = data.toString("base64").replace(/.{76}/g, "$&\r\n");
    await client.call("dos_upload_file", { path: "BIG", content_base64 });
    await expect(client.call("dos_download_file", { path: "BIG" })).rejects.toThrow(/local_path.*too-large/);
    const local_path = join(root, "new folder", "é");
    await client.call("dos_download_file", { path: "BIG", local_path });
    expect((await readFile(local_path)).equals(data)).toBe(true);
  });

  test("a download replaces a host file only if it is this server's own, or with overwrite", async () => {
    const local_path = join(root, "NOTES.TXT");
    await writeFile(local_path, "mine");
    await writeFile(join(root, "NEW"), "new");
    await expect(client.call("dos_download_file", { path: "NEW", local_path })).rejects.toThrow("(exists)");
    await expect(client.call("dos_capture_graphics", { local_path })).rejects.toThrow("(exists)");
    await expect(client.call("dos_capture_graphics", { local_path, raw: "true" })).rejects.toThrow(
      "(exists)",
    );
    expect(await readFile(local_path, "utf8")).toBe("mine");
    await client.call("dos_download_file", { path: "NEW", local_path, overwrite: true });
    await client.call("dos_download_file", { path: "NEW", local_path });
    expect(await readFile(local_path, "utf8")).toBe("new");
  });

  test("results fit a client unless more is asked for, and a long list comes whole in pages", async () => {
    await writeFile(join(root, "64K"), Buffer.alloc(65_536));
    expect((await client.call("dos_download_file", { path: "64K" })).content_base64).toHaveLength(87_384);
    await mkdir(join(root, "MANY"));
    for (let index = 0; index < 700; index++) await writeFile(join(root, "MANY", `F${index}`), "");
    const first = await client.call("dos_list_files", { path: "MANY" });
    expect(JSON.stringify(first).length).toBeLessThan(40_000);
    const rest = await client.call("dos_list_files", {
      path: "MANY",
      offset: /offset (\d+)/.exec(`${first.note}`)?.[1],
    });
    expect([first.entries, rest.entries].flat()).toHaveLength(700);
    const long = await client.call("dos_run_command", { command: "seq -f %070g 900" });
    expect(long).toMatchObject({ output: expect.stringMatching(/0900$/), truncated: true });
    expect(JSON.stringify(long).length).toBeLessThan(40_000);
  });

  test("a request past the limit is refused, and the server lives on", async () => {
    const content_base64 = Buffer.alloc(8 * 1024 * 1024).toString("base64");
    await expect(client.call("dos_upload_file", { path: "HUGE", content_base64 })).rejects.toThrow(
      "too-large",
    );
    expect((await client.call("dos_list_targets")).targets).toHaveLength(1);
  });

  test("files stay inside the root", async () => {
    await symlink(temporaryFolder(onTestFinished), join(root, "OUT"));
    await expect(client.call("dos_upload_file", { path: "OUT/A", content_base64: "" })).rejects.toThrow(
      "(denied)",
    );
  });

  test.each([
    ["dos_upload_file", { path: "A", content_base64: "not base64!" }, "not Base64"],
    ["dos_upload_file", { path: "A" }, "either content_base64 or local_path"],
    ["dos_download_file", { path: "A", local_path: "." }, "is a folder"],
    ["dos_wait_for", {}, "either text or until"],
    ["dos_wait_for", { text: " " }, "not blank"],
    ["dos_run_command", { command: "ls\nls" }, "one line"],
    ["dos_capture_graphics", { raw: true }, "dos_capture_screen"],
    ["dos_get_status", { target: "xt" }, "one of: local"],
  ])("%s refuses %j", async (tool, args, reason) => {
    await expect(client.call(tool, args)).rejects.toThrow(reason);
  });

  test("the manual can be searched and read, and the prompts filled in", async () => {
    const { results } = await client.call("dos_docs_search", { query: "wrong credential or unreachable" });
    expect(results).toContainEqual(expect.objectContaining({ uri: "dos-mcp://docs/dos-mcp" }));
    expect(JSON.stringify(await client.mcp.readResource({ uri: "dos-mcp://docs/dos-moving" }))).toContain(
      "--dotted-names",
    );
    const prompt = await client.mcp.getPrompt({ name: "start_dos_session", arguments: { target: "attic" } });
    expect(JSON.stringify(prompt)).toContain("attic");
  });
});

test("the shell ends with the server", async () => {
  const client = await serve({}, "--local-shell");
  const shell = Number((await client.call("dos_run_command", { command: "echo $$" })).output);
  expect(isAlive(shell)).toBe(true);
  process.kill(client.pid, "SIGKILL");
  await expect.poll(() => isAlive(shell)).toBe(false);
});

test("each machine has its credential, open mode is conspicuous, and files need this end's permission", async () => {
  const targets = {
    open: await simulator(OPEN_KEY),
    locked: { address: await simulator(passphraseKey("hunter2")), password: "hunter2" },
  };
  const client = await serve({ DOS_MCP_TARGETS: JSON.stringify(targets) }, "--dotted-names");
  expect((await client.mcp.listTools()).tools[0]?.name).toBe("dos.list_targets");
  const results = await Promise.all(
    Object.keys(targets).map((target) => client.call("dos_get_status", { target })),
  );
  expect(results).toMatchObject([
    { open_mode: true, warning: expect.stringContaining("OPEN MODE") },
    { open_mode: false },
  ]);
  expect(client.stderr()).toMatch(/OPEN MODE.*: open\.\n$/);
  expect(JSON.stringify([results, await client.call("dos_list_targets")])).not.toContain("hunter2");
  await expect(client.call("dos_delete_file", { target: "open", path: "A" })).rejects.toThrow(
    "DOS_MCP_ALLOW_FILE_WRITE=1",
  );
});

test.each([
  [[], []],
  [["--local-shell"], [{ selector: "local" }]],
])("over HTTP with %j the targets are %j", async (flags, targets) => {
  const server = spawn(process.execPath, [SERVER, "--transport", "http", "--port", "0", ...flags], {
    env: environment({ DOS_MCP_TOKEN: "token" }),
  });
  onTestFinished(async () => {
    server.kill();
    await once(server, "exit");
  });
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  await expect.poll(() => log).toMatch(/http:\S+/);
  const client = await connectHttp(/http:\S+/.exec(log)?.[0] ?? "", "token");
  expect(await client.call("dos_list_targets")).toMatchObject({ targets });
  await client.close();
});

test("a bad setting stops the server in one line, and fails the doctor", () => {
  const variables = { DOS_MCP_DISCOVERY: "maybe" };
  expect(run(variables)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: DOS_MCP_DISCOVERY .*\n$/),
  });
  expect(run(variables, "doctor")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/missing +settings/),
  });
});

test("the doctor greets each machine", async () => {
  const address = await simulator(passphraseKey("right"));
  const targets = { good: { address, password: "right" }, bad: { address, password: "wrong" } };
  const env = environment({ DOS_MCP_TARGETS: JSON.stringify(targets), DOS_MCP_TIMEOUT: "2" });
  const doctor = spawn(process.execPath, [SERVER, "doctor"], { env });
  const [report, [status]] = await Promise.all([doctor.stdout.toArray(), once(doctor, "exit")]);
  expect(report.join("")).toMatch(
    /ok +target good .*no file access.*\nmissing +target bad .*credential is wrong/,
  );
  expect(status).toBe(1);
});

test("firmware writes the agents, and replaces other files only when told to", async () => {
  const folder = join(temporaryFolder(onTestFinished), "clé USB");
  expect(run({}, "firmware", folder).status).toBe(0);
  expect((await readdir(folder)).sort()).toEqual(["RA-TSR.COM", "RAGENT.COM", "README.TXT"]);
  await writeFile(join(folder, "README.TXT"), "mine");
  expect(run({}, "firmware", folder)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--overwrite"),
  });
  expect(run({}, "firmware", folder, "--overwrite").status).toBe(0);
  expect(await readFile(join(folder, "README.TXT"), "latin1")).toContain("RA-TSR");
});
