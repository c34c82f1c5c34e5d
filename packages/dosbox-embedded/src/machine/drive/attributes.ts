import { ATTRIBUTE } from "@retro/dos-files";
import type { FileNode } from "emulators/dist/wdosbox.js";
import type { Dosbox } from "../../emulator/dosbox.js";
import type { NativeStack } from "../../emulator/native-stack.js";
import type { TimeZone } from "../../emulator/time-zone.js";
import type { Cpu } from "../cpu.js";
import type { Memory } from "../memory.js";
import type { Changes } from "./changes.js";
import { attributesOf, dosPathOf, isFolder, MODE, modeWith, nodeAt } from "./nodes.js";
import type { Space } from "./space.js";
import type { Writes } from "./writes.js";

const CALL = { setAttributes: 0x4301, getDate: 0x5700, setDate: 0x5701 } as const;
const COMMIT_FUNCTIONS = [0x68, 0x6a];
const DIRECTORY = 0x10;
/** In DOSBox's form of the block that a search fills in. */
const DTA = { wanted: 12, found: 21 } as const;

export interface Hardware {
  dosbox: Dosbox;
  cpu: Cpu;
  memory: Memory;
  stack: NativeStack;
  zone: TimeZone;
}

interface Parts extends Hardware {
  space: Space;
  changes: Changes;
  writes: Writes;
}

/** DOSBox's own drive ignores the dates and attributes that a program sets. This keeps them. */
export class Attributes {
  /** The file that DOSBox last asked Emscripten about, which tells what a name or handle stands for. */
  #lastSeen: FileNode | undefined;

  constructor(private readonly parts: Parts) {
    const { dosbox, memory, space, stack } = parts;
    const { files, heap } = dosbox;
    const { stat, fstat } = files;
    files.stat = (path, ...rest) => {
      this.#lastSeen = nodeAt(files, path);
      return stat(path, ...rest);
    };
    files.fstat = (descriptor) => {
      this.#lastSeen = files.streams[descriptor]?.node;
      return fstat(descriptor);
    };
    const reported = (node: FileNode): number => attributesOf(node) | (isFolder(node) ? DIRECTORY : 0);

    dosbox.intercept("localDrive::GetFileAttr", (get) => (drive, name, resultAt) => {
      const found = get(drive, name, resultAt);
      if (found && this.#lastSeen && !space.isBare)
        heap.bytes.writeUInt16LE(reported(this.#lastSeen), resultAt);
      return found;
    });
    dosbox.intercept("localDrive::FindNext", (findNext) => (drive, search) => {
      if (space.isBare) return findNext(drive, search);
      const dta = heap.u32(search);
      while (findNext(drive, search) && this.#lastSeen) {
        const attributes = reported(this.#lastSeen);
        const unwanted = ~(memory.peek(dta + DTA.wanted) ?? 0) & (ATTRIBUTE.hidden | ATTRIBUTE.system);
        if (attributes & unwanted) continue;
        memory.write(dta + DTA.found, Uint8Array.of(attributes));
        return 1;
      }
      return 0;
    });
    dosbox.intercept("localDrive::FileCreate", (create) => (drive, fileAt, name, attributes) => {
      const created = create(drive, fileAt, name, attributes);
      if (created && !space.isBare) this.#setAttributes(this.#lastSeen, attributes | ATTRIBUTE.archive);
      return created;
    });
    dosbox.intercept(
      "DOS_21Handler",
      (serve) => () => (stack.unfolding || space.isBare ? serve() : this.#serve(serve)),
    );
  }

  #serve(serve: () => number): number {
    const { cpu, writes } = this.parts;
    const call = cpu.register("eax") & 0xffff;
    if (call === CALL.setAttributes) {
      const attributes = cpu.register("ecx");
      this.#lastSeen = undefined;
      const result = serve();
      this.#setAttributes(this.#lastSeen, attributes);
      return result;
    }
    if (call === CALL.setDate) this.#setDate(this.#fileOfHandle(serve));
    else if (COMMIT_FUNCTIONS.includes(call >> 8)) {
      const node = this.#fileOfHandle(serve);
      if (node) writes.finish(node);
    }
    return serve();
  }

  /** Asks DOS for the date of the handle in BX, to see which file it looks at. */
  #fileOfHandle(serve: () => number): FileNode | undefined {
    const { cpu } = this.parts;
    const registers = cpu.registers();
    this.#lastSeen = undefined;
    cpu.write({ ...registers, eax: CALL.getDate });
    serve();
    cpu.write(registers);
    return this.#lastSeen;
  }

  #setAttributes(node: FileNode | undefined, attributes: number): void {
    if (!node || !dosPathOf(node) || node.mode === modeWith(node, attributes)) return;
    this.parts.dosbox.files.chmod(node, modeWith(node, attributes));
    this.parts.changes.changed(node);
  }

  #setDate(node: FileNode | undefined): void {
    if (!node) return;
    const { changes, cpu, zone } = this.parts;
    const [time, date] = [cpu.register("ecx") & 0xffff, cpu.register("edx") & 0xffff];
    const day = [1980 + (date >> 9), ((date >> 5) & 15) - 1, date & 31] as const;
    const local = Date.UTC(...day, time >> 11, (time >> 5) & 63, (time & 31) * 2) / 1000;
    node.mtime = (local - zone.offsetAt(local - zone.offsetAt(local))) * 1000;
    node.mode |= MODE.dated;
    changes.changed(node, true);
  }
}
