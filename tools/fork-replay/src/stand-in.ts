// Started as the fork is, in the folder of its configuration.

import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { delay, spawnOwned } from "@retro/core";
import { freePort } from "@retro/test-kit";
import type { Order } from "./order.js";
import { Recorder } from "./recorder.js";
import { Replay } from "./replay.js";

const LOOPBACK = "127.0.0.1";
const flags = process.argv.slice(2);
const configurationFile = flags[flags.indexOf("-conf") + 1] ?? "";
const configuration = readFileSync(configurationFile, "utf8");
const order: Order = JSON.parse(readFileSync(process.env.FORK_REPLAY_ORDER ?? "", "utf8"));

const portSetting = (server: string): RegExp => new RegExp(`(?<=^${server}server port=)\\d+`, "m");

function listen(server: string, serve: (socket: Socket) => void): Promise<unknown> {
  const port = Number(portSetting(server).exec(configuration)?.[0]);
  return once(createServer({ noDelay: true }, serve).listen(port, LOOPBACK), "listening");
}

async function dial(port: number): Promise<Socket> {
  const socket = connect({ host: LOOPBACK, port, noDelay: true });
  return once(socket, "connect").then(
    () => socket,
    () => delay(20).then(() => dial(port)),
  );
}

async function record(fork: string): Promise<void> {
  const [gdbPort, qmpPort] = [await freePort(), await freePort()];
  writeFileSync(
    configurationFile,
    configuration.replace(portSetting("gdb"), `${gdbPort}`).replace(portSetting("qmp"), `${qmpPort}`),
  );
  await spawnOwned(fork, flags);
  const [recorder, gdb, qmp] = [new Recorder(order.recording), await dial(gdbPort), await dial(qmpPort)];
  await listen("qmp", (client) => recorder.relayQmp(client, qmp));
  await listen("gdb", (client) => recorder.relayGdb(client, gdb));
}

async function play(): Promise<void> {
  const replay = new Replay(order.recording, {
    ignores: order.ignores,
    onStray(problem) {
      console.error(`${order.recording}: ${problem} If that is meant, record again.`);
      process.exit(1);
    },
  });
  await listen("qmp", (client) => replay.serveQmp(client));
  await listen("gdb", (client) => replay.serveGdb(client));
}

await (order.recordFrom ? record(order.recordFrom) : play());
