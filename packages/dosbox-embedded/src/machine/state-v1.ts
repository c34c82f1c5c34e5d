// Version 1 of a state holds the whole of drive C. It records neither the time zone nor where its stack
// is folded, so those are read from its heap.

import type { HeapImage } from "../emulator/heap-images.js";
import { hostOffset } from "../emulator/time-zone.js";
import type { FileImage } from "../history/file-images.js";
import type { StateContent } from "../history/state-file.js";
import { DRIVE_ROOT } from "./drive.js";
import type { Effect } from "./effects.js";

/** The `struct tm` that localtime last filled. */
const ADDRESS = { tm: 25_776_556, tmOffset: 25_776_592 };
/** The block begins with its next free address and its end. It is the first such among the allocations. */
const STACK = { from: 26_800_000, to: 27_000_000, size: 0x1_0000 };

export interface ContentV1 extends Omit<StateContent<Effect>, "checkpoint" | "touched"> {
  checkpoint: {
    moment: number;
    heap: HeapImage;
    files: FileImage;
    clock: { date: number };
    input: unknown;
    program: unknown;
    uarts: unknown;
    graphics: boolean;
  };
}

export function upgradeV1(content: ContentV1, program: string): StateContent<Effect> {
  const { moment, heap, graphics, ...parts } = content.checkpoint;
  const size = heap[0]?.length ?? 1;
  const word = (address: number): number =>
    heap[Math.floor(address / size)]?.readInt32LE(address % size) ?? 0;

  let stack = STACK.from;
  while (stack < STACK.to && word(stack + 4) !== stack + STACK.size) stack += 4;

  const [second, minute, hour, day, month, year = 0] = [0, 1, 2, 3, 4, 5].map((at) =>
    word(ADDRESS.tm + at * 4),
  );
  const offset = word(ADDRESS.tmOffset);
  const isHostZone =
    hostOffset(Date.UTC(1900 + year, month, day, hour, minute, second) / 1000 - offset) === offset;

  return {
    ...content,
    wholeDrive: true,
    touched: [`${DRIVE_ROOT}/${program}`, ...parts.files.streams.map(({ path }) => path)],
    checkpoint: {
      moment,
      heap,
      reserved: { stack },
      parts: {
        ...parts,
        edition: 1,
        display: { graphics },
        zone: isHostZone ? undefined : [[-Infinity, offset]],
      },
    },
  };
}
