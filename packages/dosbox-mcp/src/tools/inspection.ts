import { badArgument, parseHex, parseHexBytes, readUserFile } from "@retro/core";
import { SEARCH_SPACES, type Workbench } from "@retro/dos-debug";
import {
  defineTool,
  destination,
  hostPath,
  MAX_INLINE_BYTES,
  MAX_INLINE_ROWS,
  type Tool,
  z,
} from "@retro/mcp-kit";
import { address, extra, LOOKS, list, OVERWRITES, overwrite, queue, registerFields } from "./shared.js";

const common = { group: "debug", queue };
const MAX_TRANSFER = 16 * 1024 * 1024;
/** Beyond this, the characters beside the hex cost more than they tell. */
const MAX_ASCII = 1024;
const count = z.int().min(1).max(MAX_INLINE_ROWS).default(16);

export function inspectionTools(workbench: Workbench): Tool[] {
  return [
    defineTool({
      ...common,
      name: "registers",
      title: "Read registers",
      description:
        "Registers in hex. 32-bit names are added in 32-bit code, or when an upper half is not zero.",
      hints: LOOKS,
      input: {},
      output: registerFields,
      run: () => workbench.use(({ inspector }) => inspector.registers()),
    }),
    defineTool({
      ...common,
      name: "register_write",
      title: "Write registers",
      description: "Change registers or flags, and return all of them as read back.",
      hints: OVERWRITES,
      input: {
        values: z
          .record(z.string(), z.union([z.string(), z.int()]))
          .describe('Strings are hex: {"ax": "4C00", "cl": 10, "zf": 1}'),
      },
      output: registerFields,
      run: ({ values }) => workbench.use(({ inspector }) => inspector.writeRegisters(values)),
    }),
    defineTool({
      ...common,
      name: "memory_read",
      title: "Read memory",
      description: "Read up to 64 KB as hex, or up to 16 MB into a host file.",
      hints: OVERWRITES,
      input: {
        address,
        length: z.int().min(1).max(MAX_TRANSFER).default(128),
        path: z.string().min(1).optional().describe("Host file to write instead"),
        overwrite,
      },
      uncut: true,
      output: {
        address: z.string(),
        length: z.int(),
        data_hex: z.string().optional(),
        ascii: extra,
        path: extra,
        note: extra,
      },
      async run({ address, length: wanted, path, overwrite }) {
        const file = await destination(path, overwrite);
        const length = path ? wanted : Math.min(wanted, MAX_INLINE_BYTES);
        const { data, ...place } = await workbench.use(({ inspector }) =>
          inspector.readMemory(address, length),
        );
        if (file) {
          await file.write(data);
          return { ...place, length, path: file.path };
        }
        const ascii = length <= MAX_ASCII ? data.toString("latin1").replace(/[^ -~]/g, ".") : undefined;
        const note = length < wanted ? "Cut at 64 KB. Give path to get it all." : undefined;
        return { ...place, length, data_hex: data.toString("hex"), ascii, note };
      },
    }),
    defineTool({
      ...common,
      name: "memory_write",
      title: "Write memory",
      description: "Write bytes and read them back.",
      hints: OVERWRITES,
      input: {
        address,
        data_hex: z.string().optional().describe('Such as "B8 00 4C"'),
        path: z.string().min(1).optional().describe("Host file to take the bytes from instead"),
      },
      output: { address: z.string(), length: z.int(), verified: z.boolean() },
      async run({ address, data_hex, path }) {
        if ((data_hex === undefined) === (path === undefined))
          throw badArgument("Give either data_hex or path.");
        const data = path ? await readUserFile(hostPath(path), MAX_TRANSFER) : parseHexBytes(data_hex ?? "");
        return {
          ...(await workbench.use(({ inspector }) => inspector.writeMemory(address, data))),
          length: data.length,
        };
      },
    }),
    defineTool({
      ...common,
      name: "disassemble",
      title: "Disassemble",
      description: "Instructions in NASM syntax, with DOS and BIOS calls named.",
      hints: LOOKS,
      input: {
        address: address.default("CS:IP"),
        count,
        bits: z.literal([16, 32]).optional().describe("Default: that of the running code"),
      },
      uncut: true,
      output: { instructions: list },
      run: ({ address, count, bits }) =>
        workbench.use(async ({ inspector }) => ({
          instructions: await inspector.disassemble(address, count, bits),
        })),
    }),
    defineTool({
      ...common,
      name: "stack",
      title: "Read the stack",
      description:
        "The words from SS:SP, or from address, upwards, and the call chain as far as it can be told.",
      hints: LOOKS,
      input: { address: address.optional(), count },
      output: { entries: list, frames: list },
      run: ({ address, count }) => workbench.use((machine) => machine.stack(address, count)),
    }),
    defineTool({
      ...common,
      name: "memory_search",
      title: "Search memory",
      description:
        "Find a pattern or text. To find a variable, search for its value, let it change, and narrow with value or changed.",
      hints: { ...LOOKS, idempotent: false },
      input: {
        pattern: z.string().optional().describe("Hex, with ?? for any byte"),
        text: z.string().optional(),
        value: z.union([z.int(), z.string()]).optional(),
        changed: z.union([z.boolean(), z.enum(["increased", "decreased"])]).optional(),
        size: z.literal([1, 2, 4]).optional(),
        space: z.enum(SEARCH_SPACES).optional().describe("ram is the first megabyte"),
        restart: z.boolean().optional().describe("Do not narrow the last search"),
        limit: z.int().min(1).max(MAX_INLINE_ROWS).default(50),
      },
      output: { space: z.string(), total: z.int(), matches: list, note: extra },
      run: ({ value, limit, ...request }) =>
        workbench.use(({ search }) => search.search({ ...request, value: parseValue(value) }, limit)),
    }),
    defineTool({
      ...common,
      name: "memory_map",
      title: "Map memory",
      description: "The PSP, the image, DOS's memory blocks, and the interrupt vectors that were hooked.",
      hints: LOOKS,
      input: {},
      output: { psp: extra, image: extra, blocks: list, vectors: list, note: extra },
      run: () => workbench.use((machine) => machine.memoryMap()),
    }),
  ];
}

function parseValue(given: number | string | undefined): number | undefined {
  if (given === undefined) return undefined;
  const value = typeof given === "number" ? given : parseHex(given.trim());
  if (value !== undefined && value >= 0 && value < 2 ** 32) return value;
  throw badArgument("value is a number or a hex string, unsigned and of up to 32 bits.");
}
