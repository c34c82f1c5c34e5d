import { getEventListeners } from "node:events";
import { RetroError } from "@retro/core";
import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import * as wire from "../src/index.js";

const { ADAPTER, CAPABILITY, EXT, OP, PHASE } = wire;
const KEY = wire.passphraseKey("retro");
const OPCODE_AT = 4;
const RING_KEYS = 15;
const PATH = Buffer.from("A.BIN");
const DATA = Buffer.from(Array.from({ length: 20_000 }, (_, index) => (index * index) >> 3));
const WORDS = Array.from({ length: 100 }, (_, index) => 0x1e21 + index);

// Time jumps from each timer to the next, so waiting costs nothing and load cannot upset it.
beforeAll(() => {
  vi.useFakeTimers().setTimerTickMode("nextTimerAsync");
  return () => void vi.useRealTimers();
});

/** When each copy of a datagram arrives, in milliseconds. None is a loss. */
type Fate = (opcode: number, direction: "request" | "reply") => number[];

/** A client and an agent, joined by a network that does what `fate` says. */
function bench(key = KEY) {
  const machine = {
    typed: [] as number[],
    room: RING_KEYS,
    busyFor: 0,
    file: Buffer.from("old") as Buffer,
    writes: 0,
    fate: (() => [0]) as Fate,
    restart(): void {
      agent = wire.createAgent({ handler, key: KEY });
    },
  };
  const handler: wire.AgentHandler = {
    capabilities: {
      bits: CAPABILITY.text | CAPABILITY.keyboard | CAPABILITY.fileRead | CAPABILITY.fileWrite,
      ...{ columns: 132, rows: 43, adapter: ADAPTER.VGA, keysPerRequest: RING_KEYS },
    },
    status: async () => ({
      dosMajor: 6,
      dosMinor: 22,
      cpuClass: 0,
      phase: PHASE.observe_ready,
      conventionalKb: 640,
      ticks: 0,
    }),
    screen: async () => ({
      ...{ columns: 132, rows: 43, mode: 0x54, page: 0, adapter: ADAPTER.VGA, codePage: 437, generation: 0 },
      cursor: { row: 42, column: 131, first: 6, last: 7 },
      cells: DATA.subarray(0, 2 * 132 * 43),
    }),
    async keys(words) {
      const taken = words.slice(0, machine.room);
      machine.typed.push(...taken);
      return taken.length;
    },
    files: {
      async read() {
        if (machine.busyFor-- > 0) throw new RetroError("busy", "peer", "in DOS");
        return machine.file;
      },
      checkWrite: async () => {},
      async write(_, data) {
        machine.file = data;
        machine.writes++;
      },
      list: async () => [],
      delete: async () => {},
      makeDirectory: async () => {},
    },
  };
  let agent = wire.createAgent({ handler, key: KEY });
  let receive = (_: Buffer): void => {};
  const carry = (bytes: Buffer, direction: "request" | "reply", deliver: () => unknown): void => {
    for (const ms of machine.fate(bytes.readUInt8(OPCODE_AT), direction)) setTimeout(deliver, ms);
  };
  const link: wire.Link = {
    name: "the bench",
    trouble: undefined,
    async open(listener) {
      receive = listener;
    },
    send: (request) =>
      carry(request, "request", async () => {
        for (const reply of await agent.receive(request, "client", performance.now()))
          carry(reply, "reply", () => receive(reply));
      }),
    close() {},
  };
  const client = new wire.DosClient({ link, key });
  onTestFinished(() => client.close());
  return { client, machine };
}

const losing =
  (opcode: number, direction: string): Fate =>
  (...datagram) =>
    datagram[0] === opcode && datagram[1] === direction ? [] : [0];

test.each([1, 2, 3, 4, 5])("a bad network changes no file, key or screen (seed %i)", async (seed) => {
  const { client, machine } = bench();
  const tenths = fc.sample(fc.noBias(fc.nat(9)), { seed, numRuns: 5000 });
  const struck = (): boolean => tenths.pop() === 0;
  machine.fate = () => (struck() ? [] : (struck() ? [0, 0] : [0]).map(() => (struck() ? 15 : 0)));
  machine.room = 7;
  const [, , screen] = await Promise.all([
    client.upload(PATH, DATA),
    client.sendKeys(WORDS),
    client.captureText(),
  ]);
  expect((await client.download(PATH)).equals(DATA)).toBe(true);
  expect(machine).toMatchObject({ typed: WORDS, writes: 1 });
  expect(screen.cells.equals(DATA.subarray(0, 2 * 132 * 43))).toBe(true);
});

test("a machine that is slower than the first guess is soon asked only once", async () => {
  const { client, machine } = bench();
  await client.status();
  const sent: number[] = [];
  machine.fate = (_, direction) => {
    if (direction === "request") sent.push(0);
    return [direction === "reply" ? 1500 : 0];
  };
  const copies = async (): Promise<number> => {
    sent.length = 0;
    await client.status();
    return sent.length;
  };
  expect(await copies()).toBeGreaterThan(1);
  for (let calls = 0; calls < 3; calls++) await copies();
  expect(await copies()).toBe(1);
});

test("a restarted agent costs no key", async () => {
  const { client, machine } = bench();
  await client.sendKeys([1]);
  machine.restart();
  await client.sendKeys([2]);
  expect(machine.typed).toEqual([1, 2]);
});

test("keys whose receipt is lost are reported as unknown, and not sent in the next session", async () => {
  const { client, machine } = bench();
  machine.fate = (opcode, direction) =>
    machine.typed.length > RING_KEYS ? losing(EXT.keys.opcode, "reply")(opcode, direction) : [0];
  await expect(client.sendKeys(WORDS)).rejects.toMatchObject({
    code: "outcome-unknown",
    message: expect.stringContaining("Of 100 keys, the first 15 went in, the next 15 may have"),
  });
  await client.status();
  expect(machine.typed).toEqual(WORDS.slice(0, 30));
});

test("a keyboard buffer that stays full is an error that counts the keys", async () => {
  const { client, machine } = bench();
  const progress = (): void => {
    machine.room = 0;
  };
  await expect(client.sendKeys(WORDS, { progress })).rejects.toMatchObject({
    code: "keyboard-full",
    message: expect.stringContaining("the first 15 went in and no others"),
  });
});

test("an upload that loses its session starts again", async () => {
  const { client, machine } = bench();
  let reports = 0;
  await client.upload(PATH, DATA, { progress: () => ++reports === 3 && machine.restart() });
  expect(machine.file.equals(DATA)).toBe(true);
  expect(machine.writes).toBe(1);
});

test("a commit whose receipt is lost is unknown, and is not repeated", async () => {
  const { client, machine } = bench();
  machine.fate = losing(EXT.writeCommit.opcode, "reply");
  await expect(client.upload(PATH, DATA)).rejects.toMatchObject({ code: "outcome-unknown" });
  expect((await client.download(PATH)).equals(DATA)).toBe(true);
  expect(machine.writes).toBe(1);
});

test("a cancelled upload leaves the old file", async () => {
  const { client } = bench();
  const stop = new AbortController();
  const upload = client.upload(PATH, DATA, { signal: stop.signal, progress: () => stop.abort() });
  await expect(upload).rejects.toMatchObject({ code: "cancelled" });
  expect(String(await client.download(PATH))).toBe("old");
});

test("a busy DOS is waited for, but not for ever", async () => {
  const { client, machine } = bench();
  machine.busyFor = 2;
  expect(String(await client.download(PATH))).toBe("old");
  machine.busyFor = Infinity;
  await expect(client.download(PATH)).rejects.toMatchObject({ code: "busy" });
});

test("a file over the caller's limit is refused before its first block", async () => {
  const { client, machine } = bench();
  machine.fate = losing(EXT.readBlock.opcode, "request");
  await expect(client.download(PATH, { maxBytes: 2 })).rejects.toMatchObject({ code: "too-large" });
});

test("silence names both causes at first, and the likelier one after an answer", async () => {
  const stranger = bench(wire.OPEN_KEY);
  await expect(stranger.client.status()).rejects.toThrow(
    /credential is wrong or the machine is unreachable.*ping/,
  );
  const { client, machine } = bench();
  await client.status();
  machine.fate = losing(OP.hello.opcode, "request");
  machine.restart();
  await expect(client.status()).rejects.toThrow(/answered before(?!.*DOS MCP)/);
  expect(client.connection.connected).toBe(false);
});

test("a signal that outlives its requests keeps nothing of them, and closing still cancels one", async () => {
  const { client, machine } = bench();
  const { signal } = new AbortController();
  await client.status({ signal });
  // `AbortSignal.any` keeps its records in a property of the signal.
  const properties = Reflect.ownKeys(signal);
  expect(properties).toEqual(Reflect.ownKeys(new AbortController().signal));
  expect(getEventListeners(signal, "abort")).toEqual([]);
  machine.fate = () => {
    client.close();
    return [];
  };
  await expect(client.status({ signal })).rejects.toMatchObject({ code: "cancelled" });
});
