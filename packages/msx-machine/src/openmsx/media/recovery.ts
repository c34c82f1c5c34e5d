import { messageOf } from "@retro/core";
import type { Settings } from "../../guest/settings.js";
import { DiskCopy } from "./disk-copy.js";
import { recordedCopy } from "./origin.js";
import { WorkFolder } from "./work-folder.js";

/** Keeps what guests wrote that no server saw to the end, and says where it is. */
export async function recoverAbandoned(settings: Settings): Promise<string[]> {
  const notes: string[] = [];
  for (const folder of await WorkFolder.abandoned(settings)) {
    try {
      for (const place of await folder.places()) {
        const copy = await recordedCopy(place);
        if (copy?.origin.kind !== "disk") continue;
        const disk = new DiskCopy(copy, settings.stateFolder);
        await disk.keep(0, true);
        const title = copy.origin.source ?? "a blank disk";
        if (disk.kept)
          notes.push(`What an earlier machine wrote to ${title} is kept in ${disk.kept.folder}.`);
      }
      await folder.remove();
    } catch (error) {
      notes.push(`What an earlier machine wrote is not kept yet. ${messageOf(error)}`);
      await folder.release().catch(() => {});
    }
  }
  return notes;
}
