import { badArgument, joinNotes } from "@retro/core";
import type { Awaited, Screen } from "@retro/dos-machine";
import {
  ACTS,
  countFitting,
  defineTool,
  LOOKS,
  MAX_INLINE_ROWS,
  milliseconds,
  object,
  type Tool,
  timeout,
  z,
} from "@retro/mcp-kit";
import { type Machines, note, onMachine, remote, target } from "./shared.js";

export const MAX_TEXT_LENGTH = 4096;
const MAX_KEYS = 128;

const group = "screen";
const rows = z.array(z.string());
const brief = { graphics: z.boolean(), text: rows, cursor: object.optional(), note };
const oneOrMore = z.union([z.string().min(1), z.array(z.string().min(1)).max(MAX_KEYS)]);
const seconds = (usual: number) => timeout.default(usual).describe("Seconds");

function briefly({ text, cursor, picture }: Screen): z.input<z.ZodObject<typeof brief>> {
  if (picture)
    return { graphics: true, text, note: "The machine is in a graphics mode. Call dos_capture_graphics." };
  return { graphics: false, text, cursor: { row: cursor.row, column: cursor.column } };
}

function chooseAwaited(text: string | string[] | undefined, until: "change" | "stable" | undefined): Awaited {
  const texts = [text ?? []].flat();
  if (texts.length > 0 === (until !== undefined)) throw badArgument("Give either text or until.");
  return until ?? texts;
}

/** The end of the output is the part that says how it went. */
function lastOf(output: string): string {
  const lines = output.split("\n").slice(-MAX_INLINE_ROWS).join("\n");
  return lines.slice(lines.length - countFitting([...lines].reverse().join("")));
}

export function screenTools(machines: Machines): Tool[] {
  return [
    defineTool({
      name: "dos_capture_screen",
      title: "Read the screen",
      description: "The text screen as rows. It works during other calls.",
      group,
      hints: remote(LOOKS),
      input: {
        target,
        attributes: z
          .boolean()
          .default(false)
          .describe("Full-width rows and each cell's colours, to find a highlight"),
      },
      output: {
        kind: z.string(),
        columns: z.int(),
        rows: z.int(),
        ...brief,
        attributes: z.array(z.array(z.int())).optional(),
        generation: z.int(),
        adapter: z.string(),
        video_mode: z.int().nullable(),
        active_page: z.int(),
        code_page: z.string(),
        blink_enabled: z.boolean(),
      },
      run: onMachine(machines, async (machine, { attributes }, { signal }) => {
        const screen = await machine.screen({ signal });
        const { columns, text, generation, adapter } = screen;
        const { startScanline, endScanline, ...cursor } = screen.cursor;
        return {
          kind: screen.picture ? "graphics" : "text",
          graphics: Boolean(screen.picture),
          columns,
          rows: text.length,
          text: attributes ? text.map((row) => row.padEnd(columns)) : text,
          attributes: attributes ? screen.attributes : undefined,
          cursor: { ...cursor, start_scanline: startScanline, end_scanline: endScanline },
          note: briefly(screen).note,
          generation,
          adapter,
          video_mode: screen.mode,
          active_page: screen.page,
          code_page: "CP437",
          blink_enabled: screen.blink ?? true,
        };
      }),
    }),
    defineTool({
      name: "dos_send_keys",
      title: "Send keys",
      description:
        "Type text, then press keys, and return the settled screen. Games that bypass the BIOS do not see them.",
      group,
      hints: remote(ACTS),
      input: {
        target,
        text: z.string().max(MAX_TEXT_LENGTH).default("").describe("A line break is Enter"),
        keys: oneOrMore.optional().describe('Such as ["ALT+F", "DOWN", "ENTER"]'),
        inter_key_delay_ms: z.int().min(0).max(1000).default(0),
        settle_ms: z.int().min(0).max(2000).default(100).describe("How long the screen must rest"),
      },
      output: {
        accepted_text_bytes: z.int(),
        accepted_keys: z.int(),
        keys: rows,
        keys_unread: z.int().optional(),
        screen_generation: z.int().optional(),
        ...brief,
        graphics: z.boolean().optional(),
        text: rows.optional(),
      },
      run: onMachine(machines, async (machine, args, call) => {
        const { text, inter_key_delay_ms: delayMs, settle_ms: settleMs } = args;
        const keys = [args.keys ?? []].flat();
        const screen = await machine.sendKeys({ ...call, text, keys, delayMs, settleMs });
        return {
          accepted_text_bytes: [...text].length,
          accepted_keys: keys.length,
          keys: keys.map((key) => (key.length > 1 ? key.toUpperCase() : key)),
          keys_unread: screen?.keysWaiting || undefined,
          screen_generation: screen?.generation,
          ...(screen
            ? briefly(screen)
            : { note: "Every key went in, and then the machine fell silent. Call dos_wait_for." }),
        };
      }),
    }),
    defineTool({
      name: "dos_wait_for",
      title: "Wait for the screen",
      description:
        "Wait until the screen shows one of the texts (case counts), differs from when it was last seen, or rests for 0.5 s. Returns the screen; matched is null on timeout.",
      group,
      hints: remote(LOOKS),
      input: {
        target,
        text: oneOrMore.optional(),
        until: z.enum(["change", "stable"]).optional(),
        timeout: seconds(10),
      },
      output: { matched: z.string().nullable(), ...brief },
      run: onMachine(machines, async (machine, { text, until, timeout }, { signal }) => {
        const { matched, screen } = await machine.waitFor(chooseAwaited(text, until), {
          signal,
          timeoutMs: milliseconds(timeout),
        });
        const blind = until && !matched && screen.picture && screen.picture.digest === undefined;
        return {
          matched,
          ...briefly(screen),
          ...(blind && { note: "DOS MCP's agents cannot watch a graphics mode. Call dos_capture_graphics." }),
        };
      }),
    }),
    defineTool({
      name: "dos_run_command",
      title: "Run a command",
      description:
        "Type a command at the prompt, wait for the next prompt and return the output. On timeout it keeps running. Output beyond one screen is lost: redirect it to a file and download that.",
      group,
      hints: remote(ACTS),
      input: {
        target,
        command: z.string().max(MAX_TEXT_LENGTH),
        timeout: seconds(30),
        prompt: z
          .string()
          .trim()
          .min(1)
          .optional()
          .describe("How an unusual prompt ends, such as - in DEBUG"),
      },
      output: {
        output: z.string(),
        finished: z.boolean(),
        truncated: z.boolean(),
        shell_exit_code: z.int().optional(),
        note,
      },
      run: onMachine(machines, async (machine, { command, timeout, prompt }, { signal }) => {
        const result = await machine.runCommand(command, {
          signal,
          prompt,
          timeoutMs: milliseconds(timeout),
        });
        const output = lastOf(result.output);
        const truncated = result.truncated || output !== result.output;
        const note = joinNotes(
          result.silent &&
            "The machine stopped answering during the command, which may be keeping the agent from running.",
          !result.finished && "No prompt came in time. Go on with dos_wait_for or dos_send_keys.",
          truncated && "The screen was cleared or has scrolled, so earlier output may be missing.",
        );
        return {
          output,
          finished: result.finished,
          truncated,
          shell_exit_code: result.exitCode,
          note,
        };
      }),
    }),
  ];
}
