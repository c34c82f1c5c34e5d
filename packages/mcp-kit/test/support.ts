import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { TestClient } from "@retro/test-kit/client";
import { expect } from "vitest";

export const FIXTURE = fileURLToPath(new URL("fixture/server.js", import.meta.url));

export interface Running {
  child: ChildProcessWithoutNullStreams;
  output: { stdout: string; stderr: string };
  ended: Promise<{ status: number | null; stdout: string; stderr: string }>;
}

/** The fixture with no client attached. */
export function launch(args: string[], env: Record<string, string> = {}, script = FIXTURE): Running {
  const child = spawn(process.execPath, [script, ...args], { env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  return { child, output, ended: once(child, "close").then(() => ({ status: child.exitCode, ...output })) };
}

export const TOKEN = "s3cret";

export async function launchHttp(
  env: Record<string, string> = { FIXTURE_MCP_TOKEN: TOKEN },
): Promise<Running & { url: URL }> {
  const running = launch(["--transport", "HTTP", "--port", "0"], env);
  await once(running.child.stderr, "data");
  return { ...running, url: new URL(/http:\S+/.exec(running.output.stderr)?.[0] ?? "") };
}

export async function events(client: TestClient<unknown>, prefix: string): Promise<unknown> {
  return (await client.call("events", { prefix })).events;
}

export async function seen(client: TestClient<unknown>, event: string): Promise<void> {
  await expect.poll(() => events(client, event)).toEqual([event]);
}

export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
};
