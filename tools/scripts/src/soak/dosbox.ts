import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { DOSBOX_SERVER } from "../servers.js";
import { CounterModel, type Debuggee } from "./counter.js";
import type { Dice } from "./dice.js";
import { FileModel } from "./files.js";
import { MemoryModel, MemoryTools } from "./memory.js";
import { type Call, check, checkRefused, type Mix, PATIENT, type Subject } from "./mix.js";
import { originalsMix } from "./originals.js";
import { dosSaver } from "./savers.js";

const PROGRAM = Buffer.of(
  ...[0x46, 0x89, 0x36, 0x00, 0x02, 0xeb, 0xf9], // count: INC SI; MOV [0200h],SI; JMP count
  ...[0xfb, 0xb4, 0x01, 0xcd, 0x16, 0x74, 0xf9], // echo: STI; MOV AH,1; INT 16h; JZ echo
  ...[0xb4, 0x01, 0xcd, 0x21, 0xaa, 0xeb, 0xf2], // MOV AH,1; INT 21h; STOSB; JMP echo
);
const LAYOUT: Debuggee["layout"] = { loop: [0x100, 0x101, 0x105], echo: 0x107, tally: 0x200, log: 0x300 };
const SCRATCH = { start: 0x1000, length: 0x1000 };
const Trace = z.object({ rows: z.array(z.array(z.unknown())) });

export const dosboxSubject: Subject = {
  name: "dosbox-mcp",
  script: DOSBOX_SERVER,
  async prepare(folder) {
    const program = join(folder, "drive", "COUNT.COM");
    await mkdir(join(folder, "drive"));
    await writeFile(program, PROGRAM);
    const originals = join(folder, "originals");
    return {
      env: { DOSBOX_MCP_STATE_DIR: join(folder, "state") },
      mixes: (call) => [
        embeddedMix(call, program, folder),
        originalsMix(dosSaver(call, originals), originals),
      ],
    };
  },
};

function debuggee(call: Call): Debuggee {
  const spell = (offset: number): string => `image+${(offset - LAYOUT.loop[0]).toString(16)}`;
  return {
    memory: new MemoryTools(call, "", spell),
    layout: LAYOUT,
    registers: { pc: "ip", count: "si", log: "di", interrupts: "if" },
    spell,
    move: (action, args) => call(action, action === "step_back" ? { count: args?.count } : args),
    writeRegisters: (values) => call("register_write", { values }),
    setBreakpoint: (args) => call("breakpoint_set", args),
    deleteBreakpoints: () => call("breakpoint_delete"),
    saveState: () => call("state_save", { name: "soak" }),
    loadState: () => call("state_load", { name: "soak" }),
    async type(text) {
      check("delivered", (await call("send_keys", { text, ...PATIENT })).delivered, true);
      return call("wait_for", { text: text.slice(-1), ...PATIENT });
    },
  };
}

function embeddedMix(call: Call, program: string, folder: string): Mix {
  const cpu = debuggee(call);
  const memory = new MemoryModel(cpu.memory, SCRATCH.start, SCRATCH.length);
  const counter = new CounterModel(cpu, memory);
  const files = new FileModel(
    {
      put: (dos_path, local_path) => call("file_put", { dos_path, local_path }),
      get: (dos_path, local_path) => call("file_get", { dos_path, local_path }),
    },
    folder,
  );
  let pid = Number.NaN;

  async function trace(dice: Dice): Promise<void> {
    // From the store, each turn passes the jump once, with the count as it was stored.
    await counter.runAhead(1);
    const [first, turns] = [counter.count, dice.size(100)];
    const { id } = await call("breakpoint_set", { address: cpu.spell(LAYOUT.loop[2]), log: "si" });
    await counter.step(3 * turns);
    const { rows } = Trace.parse(await call("trace_read", { id }));
    const expected = Array.from({ length: turns }, (_, turn) => (first + turn) & 0xffff);
    check(
      "The trace",
      rows.map((row) => row.at(-1)),
      expected,
    );
    await cpu.deleteBreakpoints();
  }

  return {
    name: "embedded",
    share: 0.9,
    actions: [
      ...memory.actions(),
      ...counter.actions,
      ...files.actions,
      { name: "trace", weight: 1, run: trace },
    ],
    excuses: { killed: ["emulator-lost"], silent: ["timeout"] },
    async start() {
      await call("launch", { program, cycles: 1000 });
      pid = Number((await call("status")).pid);
      files.reset();
      await memory.reset();
      await counter.reset();
    },
    stop: async () => void (await call("quit")),
    pid: () => pid,
    checkLoss: () => checkRefused("emulator-lost", cpu.memory.read(SCRATCH.start, 1)),
    async reconcile() {
      await counter.reconcile();
      await memory.reconcile();
      await files.reconcile();
    },
  };
}
