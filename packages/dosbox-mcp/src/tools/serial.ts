import { badArgument, parseHexBytes, readUserFile } from "@retro/core";
import type { Workbench } from "@retro/dos-debug";
import { defineTool, destination, hostPath, MAX_INLINE_BYTES, type Tool, z } from "@retro/mcp-kit";
import { ACTS, extra, milliseconds, overwrite, path, queue, timeout } from "./shared.js";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** As text and hex, this fits every client. */
const USUAL_INLINE_BYTES = 4096;
const common = { group: "screen", hints: ACTS, queue };
const port = z.int().default(1).describe("1 is COM1");
const line = z.boolean().optional();
const outcome = {
  bytes: z.int(),
  unsent: extra,
  unread: extra,
  dropped: extra,
  line: extra,
  state: extra,
  stop: extra,
  note: extra,
};

export function serialTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "serial_send",
      title: "Send serial data",
      description:
        "Send text, bytes or a file to a COM port, or set its modem lines. While the CPU is stopped, data waits for it to run.",
      input: {
        text: z.string().optional(),
        data_hex: z.string().optional(),
        path: path.optional(),
        port,
        lines: z.strictObject({ cts: line, dsr: line, dcd: line, ri: line }).optional(),
        timeout,
      },
      output: outcome,
      async run({ text, data_hex, path, timeout, ...request }, { signal }) {
        if ([text, data_hex, path].filter((given) => given !== undefined).length > 1)
          throw badArgument("Give only one of text, data_hex and path.");
        const data = path
          ? await readUserFile(hostPath(path), MAX_FILE_BYTES)
          : (text ?? parseHexBytes(data_hex ?? ""));
        return workbench.use(({ serial }) =>
          serial.send({ ...request, data, signal, timeoutMs: milliseconds(timeout) }),
        );
      },
    }),
    defineTool({
      ...common,
      name: "serial_read",
      title: "Read serial data",
      description: "Take what the program has sent to a COM port, waiting for some bytes or for text.",
      input: {
        text: z.string().min(1).optional(),
        path: path.optional(),
        overwrite,
        length: z
          .int()
          .min(1)
          .max(MAX_INLINE_BYTES)
          .optional()
          .describe("The most to take; default 4096 inline"),
        port,
        timeout: timeout.default(1),
      },
      // What is taken from the port cannot be read again.
      uncut: true,
      output: { ...outcome, text: extra, data_hex: extra, matched: extra, path: extra },
      run: ({ text: until, path, overwrite, length, port, timeout }, { signal }) =>
        workbench.use(async ({ serial }) => {
          const file = await destination(path, overwrite);
          const { data, text, ...rest } = await serial.read({
            port,
            until,
            limit: length ?? (file ? MAX_FILE_BYTES : USUAL_INLINE_BYTES),
            store: file ? (bytes) => file.write(bytes) : undefined,
            signal,
            timeoutMs: milliseconds(timeout),
          });
          return file ? { ...rest, path: file.path } : { ...rest, text, data_hex: data.toString("hex") };
        }),
    }),
  ];
}
