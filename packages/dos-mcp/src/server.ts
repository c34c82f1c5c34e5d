import { Registry, readSettings } from "@retro/dos-machine";
import { defineStartup, type ServerDefinition, z } from "@retro/mcp-kit";
import manifest from "../package.json" with { type: "json" };
import { checkSetup } from "./doctor.js";
import { firmwareCommand } from "./firmware.js";
import { prompts } from "./prompts.js";
import { fileTools } from "./tools/files.js";
import { graphicsTools } from "./tools/graphics.js";
import { screenTools } from "./tools/screen.js";
import { SHELL_WARNING } from "./tools/shared.js";
import { targetTools } from "./tools/targets.js";

const INSTRUCTIONS = `Sees and drives real DOS machines over the network. Start with dos_list_targets; target may be left out when there is one machine.
At a prompt use dos_run_command. Inside a program use dos_send_keys and dos_wait_for, which return the screen.
Use dos_capture_graphics only in a graphics mode. File paths are relative to the agent's root, not to the prompt's folder.
After an outcome-unknown error, look at the machine before you repeat anything.
The target "local", if there is one, is this computer's own shell: it is not DOS, and no sandbox.`;

const VARIABLES = [
  ...["TARGET", "TARGETS", "PASSWORD", "KEY", "TIMEOUT", "DISCOVERY", "DISCOVERY_HOST", "DISCOVERY_PORT"],
  ...["ALLOW_FILE_READ", "ALLOW_FILE_WRITE", "ROOT", "SHELL"],
].map((name) => `DOS_MCP_${name}`);

/** The `DOS_MCP_` variables are read when it starts to serve. */
export function dosServer(): ServerDefinition {
  let registry: Registry | undefined;
  const machines = (): Registry => {
    if (!registry) throw new Error("The server has not started.");
    return registry;
  };
  return {
    command: "dos-mcp",
    version: manifest.version,
    description: manifest.description,
    instructions: INSTRUCTIONS,
    tools: [targetTools, screenTools, graphicsTools, fileTools].flatMap((tools) => tools(machines)),
    prompts,
    manual: { folder: new URL("manual", import.meta.url), searchTool: "dos_docs_search" },
    aliases: {
      flag: "dotted-names",
      description: "list the tools under DOS MCP's names, such as dos.get_status",
      of: (name) => name.replace("_", "."),
    },
    variables: { names: VARIABLES },
    subcommands: [firmwareCommand],
    startup: defineStartup({
      flags: {
        localShell: z.boolean().default(false).describe("offer this computer's shell as the target local"),
      },
      async run({ localShell: shell }) {
        const settings = readSettings();
        const unconfigured = settings.targets.length === 0 && !settings.discovery;
        registry = await Registry.open(settings, { shell });
        for (const warning of settings.warnings) console.error(`warning: ${warning}`);
        if (shell) console.error(`warning: ${SHELL_WARNING}`);
        else if (unconfigured)
          console.error(
            "warning: No machine is configured. Set DOS_MCP_TARGET or DOS_MCP_DISCOVERY, or add --local-shell.",
          );
      },
    }),
    doctor: checkSetup,
    async shutdown() {
      await registry?.close();
    },
  };
}
