import { extname } from "node:path";
import { badArgument, type HostFile, joinNotes, readUserFile } from "@retro/core";
import { MAX_SYMBOL_FILE_BYTES, type Workbench } from "@retro/dos-debug";
import { defineTool, destination, hostPath, MAX_INLINE_ROWS, type Tool, z } from "@retro/mcp-kit";
import { ACTS, ADJUSTS, address, extra, list, oneOrMore, overwrite, path, queue } from "./shared.js";

const common = { group: "debug", queue };

function formatOf(file: string): "csv" | "jsonl" {
  const extension = extname(file).toLowerCase();
  if (extension === ".csv") return "csv";
  if (extension === ".jsonl" || extension === ".ndjson") return "jsonl";
  throw badArgument("The path must end in .csv or .jsonl, which gives the format.");
}

export function reversingTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "symbols_load",
      title: "Load symbols",
      description:
        "Add the symbols of a Microsoft, Borland, Watcom or nasm MAP file, or of lines like `plot 01A0`, relocated to the loaded program.",
      hints: { ...ADJUSTS, idempotent: true },
      input: {
        path,
        replace: z.boolean().optional(),
        base: z
          .union([address, z.array(address)])
          .optional()
          .describe("Where its 0000:0000 is, if elsewhere; or each 32-bit object"),
      },
      output: { format: z.string(), loaded: z.int(), total: z.int(), breakpoints: extra, note: extra },
      async run({ path, base = [], replace }) {
        const content = (await readUserFile(hostPath(path), MAX_SYMBOL_FILE_BYTES)).toString();
        return workbench.use((machine) => machine.loadSymbols(content, [base].flat(), replace));
      },
    }),
    defineTool({
      ...common,
      name: "trace_read",
      title: "Read a trace",
      description: "The rows that a breakpoint's log has recorded, by default the newest one's first 100.",
      hints: ACTS,
      input: {
        id: z.int().optional(),
        offset: z.int().min(0).optional(),
        limit: z.int().min(0).optional(),
        path: path.optional().describe("Write all rows to this .csv or .jsonl"),
        overwrite,
        clear: z.boolean().optional().describe("Then empty the trace"),
      },
      uncut: ({ limit, clear }) => limit !== undefined || clear === true,
      output: {
        id: extra,
        columns: extra,
        total: z.int(),
        dropped: z.int(),
        rows: list,
        path: extra,
        exported: extra,
        note: extra,
      },
      run: ({ path, overwrite, clear, ...request }) =>
        workbench.use(async ({ traces, execution }) => {
          // Rows that came between reading and clearing would be lost unseen.
          if (clear && execution.state === "running") execution.requireStopped();
          const exportTo = async (file: HostFile) => {
            const { data, ...report } = await traces.export(request, formatOf(file.path));
            await file.write(data);
            return { ...report, path: file.path };
          };
          const report = await (path
            ? exportTo(await destination(path, overwrite))
            : traces.read({ ...request, limit: request.limit && Math.min(request.limit, MAX_INLINE_ROWS) }));
          if (clear) await traces.clear(report.id);
          return report;
        }),
    }),
    defineTool({
      ...common,
      name: "coverage",
      title: "Record coverage",
      description:
        "Record which code runs. To find a routine, record once without its action and once with it, then stop or read with baseline: the most called function comes first.",
      hints: ACTS,
      input: {
        action: z.enum(["start", "stop", "read"]).default("read"),
        name: z.string().min(1).optional().describe("Default: 1, 2… or the newest"),
        baseline: oneOrMore.optional().describe("Leave out what ran in these recordings"),
        limit: z.int().min(0).max(MAX_INLINE_ROWS).default(50),
        path: path.optional().describe("Write all of it as JSON"),
        overwrite,
      },
      output: {
        name: z.string(),
        recording: z.boolean(),
        baseline: extra,
        instructions: extra,
        functions: list.optional(),
        ranges: list.optional(),
        path: extra,
        note: extra,
      },
      run: ({ action, name, baseline, limit, path, overwrite }) =>
        workbench.use(async ({ coverage }) => {
          if (action === "start") {
            if (baseline || path) throw badArgument("baseline and path go with stop or read.");
            return coverage.start(name);
          }
          const file = await destination(path, overwrite);
          const report = await coverage[action]({
            name,
            baseline: baseline === undefined ? undefined : [baseline].flat(),
          });
          await file?.write(`${JSON.stringify(report, undefined, 1)}\n`);
          const { functions, ranges } = report;
          const cut =
            Math.max(functions.length, ranges.length) > limit &&
            `Of ${functions.length} functions and ${ranges.length} ranges, the first ${limit} are listed.`;
          return {
            ...report,
            functions: functions.slice(0, limit),
            ranges: ranges.slice(0, limit),
            path: file?.path,
            note: joinNotes(cut, report.note),
          };
        }),
    }),
  ];
}
