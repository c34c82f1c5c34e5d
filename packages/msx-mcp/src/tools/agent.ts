import { defineTool, MAX_INLINE_ROWS, type Tool, z } from "@retro/mcp-kit";
import { type Desk, Memory, parseSlot } from "@retro/msx-machine";
import {
  ACTS,
  LOOKS,
  milliseconds,
  number,
  OVERWRITES,
  object,
  onAgent,
  registers,
  text,
  timeout,
} from "./shared.js";

const page = z.int().min(0).max(1);
const endpoint = {
  host: text,
  port: z.int().min(1).max(65535).optional().describe("Default: 6603"),
  key: text.describe("The agent's /KEY:"),
  timeout: timeout.default(60),
};
const names = z.array(z.string()).optional();
const status = {
  target: z.string(),
  backend: z.string(),
  connected: z.boolean(),
  state: z.string(),
  peer: text,
  bench_id: text,
  runtime_mode: text,
  transport: text,
  version: text,
  machine_type: text,
  vram_bytes: z.int().optional(),
  capabilities: names,
  features: names,
  protected: names,
  note: text,
};
const CONTROLS = [
  ["pause", "Pause the monitor's program."],
  ["resume", "Let a paused program run on."],
  ["stop", "Abandon the monitor's program."],
] as const;

export function agentTools(desk: Desk): Tool[] {
  const { agent } = desk;
  return [
    defineTool({
      ...onAgent(ACTS),
      name: "msx_agent_connect",
      title: "Connect to an MSX",
      description: "Reach the agent on a real MSX by TCP, or by a serial device.",
      input: { ...endpoint, device: text, baud: z.int().optional() },
      output: status,
      async run({ timeout, ...options }, { signal }) {
        await agent.connect({ ...options, signal, timeoutMs: milliseconds(timeout) });
        return agent.status({ signal });
      },
    }),
    defineTool({
      ...onAgent(ACTS),
      name: "msx_agent_listen",
      title: "Wait for an MSX",
      description:
        "Wait for a serial bridge to connect. Give this computer's LAN address as host: the default is loopback.",
      input: endpoint,
      output: status,
      async run({ timeout, ...options }, { signal }) {
        await agent.listen({ ...options, signal, timeoutMs: milliseconds(timeout) });
        return agent.status({ signal });
      },
    }),
    defineTool({
      ...onAgent(LOOKS),
      queue: undefined,
      name: "msx_agent_status",
      title: "Agent status",
      description: "The agent's mode, abilities and protected memory.",
      input: {},
      output: status,
      run: (_, { signal }) => agent.status({ signal }),
    }),
    defineTool({
      ...onAgent({ ...OVERWRITES, destructive: false }),
      name: "msx_agent_disconnect",
      title: "Disconnect",
      description: "Close the link. The agent stays on the MSX.",
      input: {},
      output: { disconnected: z.boolean(), note: text },
      run: () => agent.disconnect(),
    }),
    ...CONTROLS.map(([action, description]) =>
      defineTool({
        ...onAgent({ ...OVERWRITES, destructive: action !== "pause" }),
        queue: action === "pause" ? undefined : "agent",
        name: `msx_agent_${action}`,
        title: `Agent ${action}`,
        description,
        input: {},
        output: { state: z.string() },
        run: async (_, { signal }) => ({
          state: await agent.use((session) => session.control(action, { signal })),
        }),
      }),
    ),
    defineTool({
      ...onAgent(LOOKS),
      name: "msx_agent_cpu_snapshot",
      title: "CPU snapshot",
      description: "Registers at the timer hook, not at the program's own instruction.",
      input: {},
      output: {
        context: z.string(),
        registers,
        flags_set: z.string(),
        hook_sp: z.string(),
        hook_return: z.string(),
        jiffy: z.int(),
      },
      run: (_, { signal }) => agent.use((session) => session.snapshot({ signal })),
    }),
    defineTool({
      ...onAgent(LOOKS),
      name: "msx_agent_disassemble",
      title: "Disassemble",
      description: "Z80 instructions from an address.",
      input: { address: number, count: z.int().min(1).max(MAX_INLINE_ROWS).default(16) },
      uncut: true,
      output: { instructions: z.array(object), next_address: z.string(), note: z.string().optional() },
      run: ({ address, count }, { signal }) =>
        agent.use((session) =>
          new Memory(session.machine({ signal }), agent.symbols).disassemble({ address }, count),
        ),
    }),
    defineTool({
      ...onAgent(OVERWRITES),
      name: "msx_agent_slot_select",
      title: "Select a slot",
      description: "On a monitor, put a slot such as 1 or 3-2 in a page.",
      input: { page, slot_id: number },
      output: { page: z.int(), slot: z.string() },
      run: async ({ page, slot_id }, { signal }) => ({
        page,
        slot: await agent.use((session) => session.selectSlot(page, parseSlot(slot_id), { signal })),
      }),
    }),
    defineTool({
      ...onAgent(OVERWRITES),
      name: "msx_agent_mapper_select",
      title: "Select a segment",
      description: "On a monitor, put a memory mapper segment in a page that shows the mapper's slot.",
      input: { page, segment: z.int().min(0).max(255) },
      output: { page: z.int(), segment: z.int() },
      async run({ page, segment }, { signal }) {
        await agent.use((session) => session.selectSegment(page, segment, { signal }));
        return { page, segment };
      },
    }),
  ];
}
