import { messageOf, RetroError, withDeadline, within } from "@retro/core";
import { allTools, checkNames } from "./catalog.js";
import { type Invocation, parseCommandLine } from "./command-line.js";
import type { ServerDefinition } from "./definition.js";
import { Dispatcher } from "./dispatcher.js";
import { runDoctor } from "./doctor.js";
import type { Endpoint, Service } from "./protocol.js";
import { misspeltVariables } from "./variables.js";

// Together less than the 4 s that SDK clients allow between closing stdin and SIGKILL.
const UNWIND_MS = 500;
const SHUTDOWN_MS = 3000;
const FLUSH_MS = 300;

/** A server's whole `main`. It resolves once the server is serving, and ends the process when that is over. */
export async function runServer(
  definition: ServerDefinition,
  argv: readonly string[] = process.argv,
): Promise<void> {
  const tools = allTools(definition);
  checkNames("prompt", definition.prompts);
  const invocation = parseCommandLine(definition, argv);
  try {
    if (invocation.action === "doctor") return await exit(await runDoctor(definition, invocation.json));
    if (invocation.action === "subcommand") {
      console.log(await invocation.run());
      return await exit(0);
    }
    const { groups, listAliases } = invocation;
    const selected = tools.filter(
      ({ name, group }) => groups.includes(group) || name === definition.manual.searchTool,
    );
    await serve(
      { definition, tools: selected, listAliases, dispatcher: new Dispatcher(definition.advice) },
      invocation,
    );
  } catch (error) {
    if (!(error instanceof RetroError)) throw error;
    console.error(`error: ${error.message}`);
    await exit(1);
  }
}

async function serve(
  service: Service,
  { http, flags }: Extract<Invocation, { action: "serve" }>,
): Promise<void> {
  let endpoint: Endpoint | undefined;
  let stopping = false;
  const stop = (): void => {
    if (stopping) return;
    stopping = true;
    void shutDown(service, endpoint).then(exit);
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // A closed log must not end the server before its machines are put away.
  process.stderr.on("error", () => {});
  for (const warning of misspeltVariables(service.definition)) console.error(`warning: ${warning}`);
  await service.definition.startup?.run(flags, http ? "http" : "stdio");
  endpoint = http
    ? await (await import("./http/server.js")).serveHttp(service, http)
    : await (await import("./stdio.js")).serveStdio(service, stop);
}

async function shutDown({ definition, dispatcher }: Service, endpoint?: Endpoint): Promise<number> {
  try {
    await endpoint?.close();
    await within(dispatcher.settled(), { timeoutMs: UNWIND_MS });
    await withDeadline(definition.shutdown(), "It did not finish", { timeoutMs: SHUTDOWN_MS });
    return 0;
  } catch (error) {
    console.error(`error: Shutdown failed. ${messageOf(error)}`);
    return 1;
  }
}

async function exit(status: number): Promise<void> {
  const flushed = [process.stdout, process.stderr].map((out) => new Promise((done) => out.write("", done)));
  await within(Promise.all(flushed), { timeoutMs: FLUSH_MS });
  process.exit(status);
}
