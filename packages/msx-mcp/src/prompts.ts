import type { ServerDefinition } from "@retro/mcp-kit";

export const prompts: ServerDefinition["prompts"] = [
  {
    name: "start_msx_session",
    title: "Start an MSX session",
    description: "Boot an emulated MSX and get a first picture of it.",
    arguments: [
      { name: "cartridge", description: "Host path of a ROM to start" },
      { name: "goal", description: "What to do or find out" },
    ],
    text: ({ cartridge, goal }) =>
      `Call msx_local_boot${cartridge ? ` with cartridge ${JSON.stringify(cartridge)}` : ""}. ` +
      "If that fails, call msx_local_doctor and follow the action of each issue. The result says whether the machine has BASIC. " +
      "Read text modes with msx_local_screen and graphics with msx_local_screenshot. " +
      "To play frame by frame, pause with msx_local_debug and then use msx_local_input. " +
      "To look inside, find a variable with msx_local_memory_search, its writer with a watchpoint and msx_local_stack, and slow code with msx_local_coverage. " +
      (goal ? `The goal: ${goal}` : "Say what is on the screen, and ask what to do next."),
  },
  {
    name: "diagnose_msx_connection",
    title: "Diagnose the connection to an MSX",
    description: "Find out why a machine does not start or answer.",
    text: () =>
      "Call msx_targets_status to see which channels are up. For openMSX, call msx_local_doctor with the profile and config_mode that were wanted, " +
      "and pass on the action of each issue. If a machine is up but ignores keys, call msx_local_status: its CPU may be stopped. " +
      "For a real MSX, call msx_agent_status. A resident agent answers only while interrupts are on, and the baud rates at both ends must match. " +
      "Look up any error code with msx_docs_search.",
  },
];
