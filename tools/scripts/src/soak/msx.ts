import { join } from "node:path";
import { guestProgram, labelsOf } from "@retro/test-kit";
import { MSX_SERVER } from "../servers.js";
import { CounterModel, type Debuggee } from "./counter.js";
import type { Dice } from "./dice.js";
import { MemoryModel, MemoryTools } from "./memory.js";
import { type Call, check, checkRefused, type Mix, PATIENT, type Subject, together } from "./mix.js";
import { originalsMix } from "./originals.js";
import { msxSaver } from "./savers.js";

const CARTRIDGE = "EDITOR.ROM";
const PROGRAM = Buffer.of(
  ...[0x23, 0x22, 0x00, 0x91, 0x18, 0xfa], // count: INC HL; LD (9100h),HL; JR count
  ...[0xfb, 0xcd, 0x9c, 0x00, 0x28, 0xfa], // echo: EI; CALL CHSNS; JR Z,echo
  ...[0xcd, 0x9f, 0x00, 0x12, 0x13], // CALL CHGET; LD (DE),A; INC DE
  ...[0xcd, 0xa2, 0x00, 0x18, 0xf0], // CALL CHPUT; JR echo
);
const LAYOUT: Debuggee["layout"] = {
  loop: [0x9000, 0x9001, 0x9004],
  echo: 0x9006,
  tally: 0x9100,
  log: 0x9200,
};
const SCRATCH = 0xa000;
const LOCAL_BYTES = 0x1000;
/** The agent's line carries under 2 KB a second. */
const AGENT_BYTES = 64;

export const msxSubject: Subject = {
  name: "msx-mcp",
  script: MSX_SERVER,
  async prepare(folder) {
    const own = Object.keys(process.env).filter((name) => name.startsWith("MSX_AI_"));
    const originals = join(folder, "originals");
    const saver = await msxSaver(originals, join(folder, "hardware"));
    return {
      env: {
        ...Object.fromEntries(own.map((name) => [name, undefined])),
        MSX_AI_STATE_DIR: join(folder, "state"),
      },
      mixes: (call) => [localMix(call), originalsMix(saver(call), originals), benchMix(call)],
    };
  },
};

async function awaitText(call: Call, text: string): ReturnType<Call> {
  const screen = await call("msx_local_wait_for", { text, ...PATIENT });
  check(`The match on ${screen.text}`, screen.matched, text);
  return screen;
}

function debuggee(call: Call): Debuggee {
  return {
    memory: new MemoryTools(call, "msx_local_"),
    layout: LAYOUT,
    registers: { pc: "pc", count: "hl", log: "de", interrupts: "iff1" },
    spell: (address) => address,
    move: (action, args) => call("msx_local_debug", { action, ...args }),
    writeRegisters: (values) => call("msx_local_register_write", { values }),
    setBreakpoint: (args) => call("msx_local_breakpoint", { action: "set", ...args }),
    deleteBreakpoints: () => call("msx_local_breakpoint", { action: "delete" }),
    saveState: () => call("msx_local_state", { action: "save" }),
    loadState: () => call("msx_local_state", { action: "load" }),
    async type(text) {
      check("delivered", (await call("msx_local_type", { text })).delivered, true);
      return awaitText(call, text);
    },
  };
}

function localMix(call: Call): Mix {
  const cpu = debuggee(call);
  const memory = new MemoryModel(cpu.memory, SCRATCH, LOCAL_BYTES);
  const counter = new CounterModel(cpu, memory);
  let pid = Number.NaN;
  return {
    name: "local",
    share: 0.65,
    actions: [...memory.actions(), ...counter.actions],
    excuses: { killed: ["emulator-lost"], silent: ["timeout"] },
    async start() {
      pid = Number(
        (await call("msx_local_boot", { profile: "cbios", cartridge: guestProgram(CARTRIDGE) })).pid,
      );
      await cpu.move("pause");
      // Out of the BIOS's HALT, which a write to PC does not end.
      await cpu.move("step");
      await cpu.memory.write(LAYOUT.loop[0], PROGRAM);
      await memory.reset();
      await counter.reset();
    },
    stop: async () => void (await call("msx_local_shutdown")),
    pid: () => pid,
    checkLoss: () => checkRefused("emulator-lost", cpu.memory.read(SCRATCH, 1)),
    async reconcile() {
      await counter.reconcile();
      await memory.reconcile();
    },
  };
}

function benchMix(call: Call): Mix {
  const [local, agent] = [new MemoryTools(call, "msx_local_"), new MemoryTools(call, "msx_agent_")];
  const memory = new MemoryModel(agent, SCRATCH, AGENT_BYTES, true);
  const addressOf = labelsOf(CARTRIDGE);
  const [log, logEnd] = [addressOf("key_log"), addressOf("log_end")];
  let pid = Number.NaN;
  /** The line that is being typed. */
  let typing: string | undefined;
  let reconnecting = false;

  /** Types a line, and returns the keys that the cartridge has read since the last one. */
  async function typeLine(text: string): Promise<string> {
    check("delivered", (await call("msx_agent_type_line", { text })).delivered, true);
    await awaitText(call, text);
    const length = (await local.read(logEnd, 2)).readUInt16LE() - log;
    return (await local.read(log, length)).toString("latin1");
  }

  async function clearLog(): Promise<void> {
    typing = undefined;
    await local.write(logEnd, Buffer.of(log & 0xff, log >> 8));
  }

  async function type(dice: Dice): Promise<void> {
    await clearLog();
    const text = `REM${dice.word(dice.between(4, 16))}`;
    typing = `${text}\r`;
    check("What was typed", await typeLine(text), typing);
    typing = undefined;
  }

  async function reconnect(): Promise<void> {
    reconnecting = true;
    await call("msx_agent_disconnect");
    check("reconnected", (await call("msx_tcp_bench_start", { ...PATIENT })).reconnected, true);
    reconnecting = false;
  }

  return {
    name: "bench",
    share: 0.25,
    actions: [
      ...memory.actions("agent: "),
      ...memory.actions("local: ", local),
      {
        name: "both channels at once",
        weight: 5,
        run: (dice) => together(memory.read(dice), memory.read(dice, local), call("msx_tcp_bench_status")),
      },
      { name: "type", weight: 1, run: type },
      { name: "reconnect", weight: 0.5, run: reconnect },
    ],
    excuses: { killed: ["emulator-lost", "agent-lost"], silent: ["timeout"] },
    async start() {
      await call("msx_tcp_bench_shutdown");
      await call("msx_tcp_bench_start", { cartridge: guestProgram(CARTRIDGE), ...PATIENT });
      pid = Number((await call("msx_local_status")).pid);
      typing = undefined;
      await awaitText(call, "Ok");
      await memory.reset();
    },
    stop: async () => void (await call("msx_tcp_bench_shutdown")),
    pid: () => pid,
    checkLoss: () => checkRefused("emulator-lost", local.read(SCRATCH, 1)),
    async reconcile() {
      if (reconnecting) await reconnect();
      await memory.reconcile();
      check("The agent's state", (await call("msx_agent_status")).state, "running");
      if (typing === undefined) return;
      // Whatever part went in must have gone in once and in order.
      const mark = "REM+";
      const logged = await typeLine(mark);
      check(
        "What was typed",
        logged,
        `${typing.slice(0, Math.max(0, logged.length - mark.length - 1))}${mark}\r`,
      );
      typing = undefined;
    },
  };
}
