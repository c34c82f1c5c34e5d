#!/usr/bin/env node
// Plays openMSX on Windows: a port in a file, a Negotiate exchange, then commands. PEER picks a fault.
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";

const { PEER, TEMP, STALE_PORT } = process.env;
const folder = join(TEMP, "openmsx-default");
const publish = (port) => writeFileSync(join(folder, `socket.${process.pid}`), `${port}\r\n`);
const chunk = (text) => Buffer.concat([Buffer.of(0, 0, 0, text.length), Buffer.from(text)]);
const GREETING = Buffer.from("<openmsx-output>\n");

if (PEER === "fatal") {
  console.error("Fatal error: no such machine");
  process.exit(1);
}

const server = createServer({ noDelay: true }, (socket) => {
  const script = [
    [chunk("hello"), chunk("challenge")],
    [chunk("proof"), Buffer.concat([chunk("done"), GREETING])],
  ];
  if (PEER === "open") socket.write(GREETING);
  socket.on("error", () => {});
  socket.on("data", (bytes) => {
    appendFileSync(join(TEMP, `heard.${process.pid}`), bytes);
    if (PEER === "silent" || PEER === "open") return;
    const [expected, answer] = script.shift() ?? [];
    if (expected) {
      if (!bytes.equals(expected) || (PEER === "deny" && script.length === 0)) socket.destroy();
      else if (PEER === "bad-token") socket.write(chunk("nonsense"));
      else if (PEER === "trickle")
        for (const [at, byte] of answer.entries()) setTimeout(() => socket.write(Buffer.of(byte)), at * 2);
      else socket.write(answer);
      return;
    }
    for (const [, command] of bytes.toString().matchAll(/<command>(.*?)<\/command>/g)) {
      if (command === "exit") process.exit(0);
      const facts = { ...process.env, pid: process.pid, parent: process.ppid };
      socket.write(`<reply result="ok">${facts[command] ?? command}</reply>\n`);
    }
  });
});

async function listen() {
  for (let port = 9938; port <= 10001; port++) {
    if (await once(server.listen(port, "127.0.0.1"), "listening").catch(() => false)) return port;
  }
  throw new Error("No port is free.");
}

mkdirSync(folder, { recursive: true });
const port = await listen();
publish(STALE_PORT ?? port);
if (STALE_PORT) setTimeout(() => publish(port), 200);
