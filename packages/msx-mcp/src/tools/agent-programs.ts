import { defineTool, type Tool, z } from "@retro/mcp-kit";
import {
  type Desk,
  loadFileOnAgent,
  loadSourceOnAgent,
  parseAddress,
  runBasicFile,
  runBasicOnAgent,
} from "@retro/msx-machine";
import { appInput, asmInput, basicInput, basicOutput, executionOf, loadedOutput } from "./program-shapes.js";
import { ACTS, flag, milliseconds, onAgent, path, shownAfter, text, timeout, userPath } from "./shared.js";

export function agentProgramTools(desk: Desk): Tool[] {
  const { agent } = desk;
  const common = onAgent(ACTS);
  return [
    defineTool({
      ...common,
      name: "msx_agent_app_load",
      title: "Load a program",
      description:
        "Load a file into memory. A monitor starts any format; a resident only BLOAD files, through BASIC.",
      input: {
        ...appInput,
        environment: z.enum(["auto", "direct", "basic"]).optional(),
        allow_existing_basic: flag,
      },
      output: { name: z.string(), format: z.string(), ...loadedOutput, ...shownAfter },
      run: ({ path, timeout, allow_existing_basic, ...options }, { signal, progress }) =>
        agent.use((session) =>
          loadFileOnAgent(session, userPath(desk, path), {
            ...options,
            allowExistingBasic: allow_existing_basic,
            signal,
            onProgress: progress,
            timeoutMs: milliseconds(timeout),
          }),
        ),
    }),
    defineTool({
      ...common,
      name: "msx_agent_asm_load",
      title: "Assemble and load",
      description: "Assemble Z80 source into RAM. Only a monitor can execute it.",
      input: asmInput,
      output: { symbols: z.int(), ...loadedOutput },
      run: ({ source, address, timeout, ...given }, { signal }) =>
        agent.use((session) =>
          loadSourceOnAgent(session, source, parseAddress(address, desk.agent.symbols), {
            execute: executionOf(given),
            signal,
            timeoutMs: milliseconds(timeout),
          }),
        ),
    }),
    defineTool({
      ...common,
      name: "msx_agent_run_basic",
      title: "Run a BASIC program",
      description: "Enter a program and RUN it. From a DOS prompt, a long one goes as a file.",
      input: {
        ...basicInput,
        transfer: z.enum(["auto", "type", "file"]).optional(),
        dos_prompt_confirmed: flag,
        dos_drive: text,
        allow_existing_basic: flag.describe("Replace the user's program"),
      },
      output: { ...basicOutput, ...shownAfter },
      run: ({ program, clear, transfer, timeout, ...given }, { signal, progress }) =>
        agent.use((session) =>
          runBasicOnAgent(session, program, {
            clear,
            transfer,
            dosPromptConfirmed: given.dos_prompt_confirmed,
            drive: given.dos_drive,
            allowExistingBasic: given.allow_existing_basic,
            signal,
            onProgress: progress,
            timeoutMs: milliseconds(timeout),
          }),
        ),
    }),
    defineTool({
      ...common,
      name: "msx_agent_run_basic_file",
      title: "Run a BASIC file",
      description: "From a DOS prompt, send a host file and run it in BASIC.",
      input: {
        path,
        dos_prompt_confirmed: flag,
        drive: text,
        format: z.enum(["auto", "ascii", "tokenized"]).optional(),
        timeout,
      },
      output: { ...basicOutput, ...shownAfter },
      run: ({ path, dos_prompt_confirmed, timeout, ...options }, { signal, progress }) =>
        agent.use((session) =>
          runBasicFile(session, userPath(desk, path), {
            ...options,
            dosPromptConfirmed: dos_prompt_confirmed,
            signal,
            onProgress: progress,
            timeoutMs: milliseconds(timeout),
          }),
        ),
    }),
  ];
}
