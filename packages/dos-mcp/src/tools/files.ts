import { badArgument, hasCode, messageOf, RetroError, readUserFile } from "@retro/core";
import { MAX_FILE_BYTES } from "@retro/dos-udp";
import {
  ADJUSTS,
  countFitting,
  defineTool,
  destination,
  digestOf,
  hostPath,
  LOOKS,
  MAX_INLINE_BYTES,
  MAX_INLINE_ROWS,
  OVERWRITES,
  object,
  overwrite,
  type Tool,
  z,
} from "@retro/mcp-kit";
import { localPath, type Machines, note, onMachine, remote, target } from "./shared.js";

const group = "files";
const path = z.string().max(1024);
const copied = { path: z.string(), size: z.int(), crc32: z.string() };

/** Node's decoder skips what it does not know, which would upload something else than was meant. */
function decodeBase64(text: string): Buffer {
  const digits = text.replace(/\s/g, "").replace(/={1,2}$/, "");
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1) throw badArgument("content_base64 is not Base64.");
  return Buffer.from(digits, "base64");
}

async function contentOf(base64: string | undefined, file: string | undefined): Promise<Buffer> {
  if (base64 !== undefined && file === undefined) return decodeBase64(base64);
  if (file !== undefined && base64 === undefined) return readUserFile(hostPath(file), MAX_FILE_BYTES);
  throw badArgument("Give either content_base64 or local_path.");
}

export function fileTools(machines: Machines): Tool[] {
  return [
    defineTool({
      name: "dos_download_file",
      title: "Download a file",
      description:
        "Copy a file to local_path on the host, or return up to 64 KB inline. path is relative to the agent's root, or like C:\\DIR\\A.TXT if that is ALL.",
      group,
      hints: remote(OVERWRITES),
      input: {
        target,
        path,
        local_path: localPath,
        overwrite,
      },
      // Part of a file would be taken for all of it.
      uncut: true,
      output: { ...copied, content_base64: z.string().optional(), local_path: z.string().optional() },
      run: onMachine(machines, async (machine, { path, local_path, overwrite }, call) => {
        if (local_path !== undefined) {
          const file = await destination(local_path, overwrite);
          const data = await machine.readFile(path, call);
          await file.write(data);
          return { path, ...digestOf(data), local_path: file.path };
        }
        const data = await machine
          .readFile(path, { ...call, maxBytes: MAX_INLINE_BYTES })
          .catch((cause: unknown) => {
            if (!hasCode(cause, "too-large")) throw cause;
            throw new RetroError(
              "too-large",
              "caller",
              `${messageOf(cause)} Give local_path for a larger one.`,
              { cause },
            );
          });
        return { path, ...digestOf(data), content_base64: data.toString("base64") };
      }),
    }),
    defineTool({
      name: "dos_upload_file",
      title: "Upload a file",
      description:
        "Write a file from content_base64 or the host's local_path, whole or not at all. Bytes are not converted: DOS text needs CRLF.",
      group,
      hints: remote(OVERWRITES),
      input: {
        target,
        path,
        content_base64: z.string().optional(),
        local_path: localPath,
        overwrite: z.boolean().default(false),
      },
      output: copied,
      run: onMachine(machines, async (machine, { path, content_base64, local_path, overwrite }, call) => {
        const data = await contentOf(content_base64, local_path);
        await machine.writeFile(path, data, { ...call, overwrite });
        return { path, ...digestOf(data) };
      }),
    }),
    defineTool({
      name: "dos_list_files",
      title: "List a folder",
      description: "Each entry's name, directory, size and modified. An empty path is the agent's root.",
      group,
      hints: remote(LOOKS),
      input: { target, path: path.default(""), offset: z.int().min(0).default(0) },
      output: { entries: z.array(object), total: z.int(), note },
      run: onMachine(machines, async (machine, { path, offset }, call) => {
        const all = await machine.listFiles(path, call);
        const end = offset + countFitting(all.slice(offset, offset + MAX_INLINE_ROWS));
        const note = end < all.length ? `The list is cut. Give offset ${end} for more.` : undefined;
        return { entries: all.slice(offset, end), total: all.length, note };
      }),
    }),
    defineTool({
      name: "dos_delete_file",
      title: "Delete a file",
      description: "Delete one file or empty folder.",
      group,
      hints: remote(OVERWRITES),
      input: { target, path },
      output: { deleted: z.string() },
      run: onMachine(machines, async (machine, { path }, call) => {
        await machine.deleteFile(path, call);
        return { deleted: path };
      }),
    }),
    defineTool({
      name: "dos_make_directory",
      title: "Make a folder",
      description: "Make one folder in an existing one.",
      group,
      hints: remote({ ...ADJUSTS, idempotent: true }),
      input: { target, path },
      output: { created: z.string() },
      run: onMachine(machines, async (machine, { path }, call) => {
        await machine.makeDirectory(path, call);
        return { created: path };
      }),
    }),
  ];
}
