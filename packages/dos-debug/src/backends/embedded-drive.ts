import type { QmpFields } from "@retro/qmp";
import type { FileVersion, GuestDrive } from "./backend.js";
import type { Connection } from "./connection.js";

const CHUNK = 1024 * 1024;

/** Set by a stop reply that says so, until the machine runs or a file is sent. */
export interface DriveNews {
  isUnchanged: boolean;
}

export function driveOver(connection: Connection, news: DriveNews): GuestDrive {
  const take = async (openLimit?: number): Promise<QmpFields[]> =>
    (await connection.monitor("x-take-changes", { "open-limit": openLimit })).list("changes");

  async function readChanges(size: number): Promise<Buffer> {
    const data = Buffer.allocUnsafe(size);
    for (let offset = 0; offset < size; offset += CHUNK)
      data.write(
        (await connection.monitor("x-read-changes", { offset, length: CHUNK })).text("data"),
        offset,
        "base64",
      );
    return data;
  }

  return {
    list: async () =>
      (await connection.monitor("x-list-files")).list("files").map((file) => file.text("path")),
    async read(path) {
      const chunks: Buffer[] = [];
      for (let offset = 0, size = 1; offset < size; offset += CHUNK) {
        const part = await connection.monitor("x-read-file", { path, offset, length: CHUNK });
        chunks.push(part.base64("data"));
        size = part.integer("size");
      }
      return Buffer.concat(chunks);
    },
    async write(path, data, modified) {
      await connection.monitor("x-write-file", {
        path,
        data: data.toString("base64"),
        modified: modified?.getTime(),
      });
      news.isUnchanged = false;
    },
    async takeChanges({ openLimit }) {
      // A full look always asks, as another client may have sent a file.
      if (news.isUnchanged && openLimit !== undefined) return [];
      const listed = await take(openLimit);
      if (listed.length === 0) return [];
      const sizeOf = (change: QmpFields, which: string): number => change.object(which).integer("size", 0);
      const data = await readChanges(
        listed.reduce((sum, change) => sum + sizeOf(change, "whole") + sizeOf(change, "open"), 0),
      );
      await connection.monitor("x-drop-changes");
      let taken = 0;
      const next = (change: QmpFields, which: string): FileVersion | undefined => {
        if (!change.has(which)) return undefined;
        const version = change.object(which);
        const start = taken;
        taken += sizeOf(change, which);
        return {
          data: data.subarray(start, taken),
          modified: new Date(version.integer("modified")),
          attributes: version.integer("attributes"),
          dated: version.flag("dated"),
        };
      };
      return listed.map((change) => ({
        path: change.text("path"),
        now: change.choice("now", ["file", "folder", "deleted"]),
        attributes: change.has("attributes") ? change.integer("attributes") : undefined,
        whole: next(change, "whole"),
        open: next(change, "open"),
      }));
    },
    async skipChanges() {
      if ((await take()).length > 0) await connection.monitor("x-drop-changes");
    },
  };
}
