import { closeSync, ftruncateSync, openSync, readSync, statSync, writeSync } from "node:fs";
import { win32 } from "node:path";
import { linear, type Memory } from "../pc/memory.js";
import { type Drives, driveNumber, isFile } from "./drives.js";
import { Code, DosError } from "./errors.js";
import { HANDLE_COUNT, OPEN_FILE_TABLE, Psp, Variable } from "./layout.js";
import type { Terminal } from "./terminal.js";

const Entry = { references: 0, access: 1, position: 2, name: 6, size: 160 } as const;
const ENTRY_COUNT = 100;
const UNUSED = 0xff;
const Access = { read: 0, write: 1, both: 2 } as const;
const DEVICE_INFORMATION: Record<string, number> = { CON: 0x80d3, NUL: 0x8084, AUX: 0x80c0, PRN: 0xa8c0 };
const STANDARD_HANDLES = ["CON", "CON", "CON", "AUX", "PRN"];

const entryAt = (index: number): number => OPEN_FILE_TABLE + index * Entry.size;

/** File handles. Host files are opened anew for each call, so a saved state needs nothing but memory. */
export class Files {
  /** The entries with data that the fork would still hold in a buffer. */
  readonly unwritten = new Set<number>();
  /** Unused descriptors, so that the host shows which files are open for writing, as it does for the fork. */
  readonly #held: number[] = [];

  constructor(
    private readonly memory: Memory,
    private readonly drives: Drives,
    private readonly terminal: Terminal,
  ) {}

  openStandardHandles(): void {
    for (const name of STANDARD_HANDLES) this.open(name, Access.both);
  }

  /** Gives a new PSP its handle table: a copy of the parent's, or an empty one. */
  inherit(psp: number, parent: number | undefined): void {
    const handles = parent === undefined ? Buffer.alloc(HANDLE_COUNT, UNUSED) : this.handlesOf(parent);
    this.memory.setBlock(linear(psp, Psp.handles), handles);
    for (const index of handles) this.countReference(index, 1);
  }

  closeAll(psp: number): void {
    for (const index of this.handlesOf(psp)) this.countReference(index, -1);
  }

  create(name: string): number {
    if (!this.deviceNamed(name)) this.onHost(name, "w", () => {});
    return this.open(name, Access.both);
  }

  open(name: string, mode: number): number {
    const { memory } = this;
    const device = this.deviceNamed(name);
    if (!device && !isFile(this.drives.hostPath(name))) throw new DosError(Code.fileNotFound);
    const handle = this.handlesOf(this.psp).indexOf(UNUSED);
    let index = 0;
    while (index < ENTRY_COUNT && memory.byte(entryAt(index) + Entry.references) > 0) index++;
    if (handle < 0 || index === ENTRY_COUNT) throw new DosError(Code.tooManyFiles);
    const fullName = device ?? this.drives.fullName(name);
    if (Entry.name + fullName.length >= Entry.size) throw new DosError(Code.pathNotFound);
    memory.clear(entryAt(index), Entry.size);
    memory.setByte(entryAt(index) + Entry.access, mode & 3);
    memory.setText(entryAt(index) + Entry.name, fullName);
    memory.setByte(linear(this.psp, Psp.handles + handle), index);
    this.countReference(index, 1);
    return handle;
  }

  close(handle: number): void {
    this.countReference(this.lookUp(handle).index, -1);
    this.memory.setByte(linear(this.psp, Psp.handles + handle), UNUSED);
  }

  commit(handle: number): void {
    this.unwritten.delete(this.lookUp(handle).index);
  }

  /** Undefined means that the console has no line yet. */
  read(handle: number, count: number): Buffer | undefined {
    const { name, position, moveTo } = this.lookUp(handle, Access.write);
    if (name in DEVICE_INFORMATION) {
      const text = name === "CON" ? this.terminal.readCooked(count) : "";
      return text === undefined ? undefined : Buffer.from(text, "latin1");
    }
    const data = Buffer.alloc(count);
    const length = this.onHost(name, "r", (file) => readSync(file, data, 0, count, position));
    moveTo(position + length);
    return data.subarray(0, length);
  }

  write(handle: number, data: Buffer): void {
    const { index, name, position, moveTo } = this.lookUp(handle, Access.read);
    if (name === "CON") this.terminal.write(data.toString("latin1"));
    if (name in DEVICE_INFORMATION) return;
    this.unwritten.add(index);
    this.onHost(name, "r+", (file) =>
      data.length === 0 ? ftruncateSync(file, position) : writeSync(file, data, 0, data.length, position),
    );
    moveTo(position + data.length);
  }

  seek(handle: number, origin: number, distance: number): number {
    const { name, position, moveTo } = this.lookUp(handle);
    if (name in DEVICE_INFORMATION) return 0;
    const base = origin === 0 ? 0 : origin === 1 ? position : statSync(this.drives.hostPath(name)).size;
    const target = (base + distance) >>> 0;
    moveTo(target);
    return target;
  }

  information(handle: number): number {
    const { name } = this.lookUp(handle);
    return DEVICE_INFORMATION[name] ?? driveNumber(name.charAt(0));
  }

  holdOpenFiles(): void {
    const { memory } = this;
    const before = this.#held.splice(0);
    for (let index = 0; index < ENTRY_COUNT; index++) {
      const entry = entryAt(index);
      if (memory.byte(entry + Entry.references) === 0 || memory.byte(entry + Entry.access) === Access.read)
        continue;
      const name = memory.text(entry + Entry.name);
      if (name in DEVICE_INFORMATION) continue;
      try {
        this.#held.push(openSync(this.drives.hostPath(name), "r+"));
      } catch {
        // It has been deleted, or is read-only.
      }
    }
    for (const file of before) closeSync(file);
  }

  private get psp(): number {
    return this.memory.word(Variable.currentPsp);
  }

  private handlesOf(psp: number): Buffer {
    return this.memory.block(linear(psp, Psp.handles), HANDLE_COUNT);
  }

  private deviceNamed(name: string): string | undefined {
    const stem = win32.parse(name.toUpperCase()).name;
    return stem in DEVICE_INFORMATION ? stem : undefined;
  }

  private countReference(index: number, change: number): void {
    const address = entryAt(index) + Entry.references;
    if (index < ENTRY_COUNT) this.memory.setByte(address, this.memory.byte(address) + change);
    if (this.memory.byte(address) === 0) this.unwritten.delete(index);
    if (index < ENTRY_COUNT) this.holdOpenFiles();
  }

  private lookUp(handle: number, refusedAccess?: number): OpenFile {
    const { memory } = this;
    const index = this.handlesOf(this.psp)[handle] ?? UNUSED;
    const entry = entryAt(index);
    if (index >= ENTRY_COUNT || memory.byte(entry + Entry.references) === 0)
      throw new DosError(Code.invalidHandle);
    if (memory.byte(entry + Entry.access) === refusedAccess) throw new DosError(Code.accessDenied);
    return {
      index,
      name: memory.text(entry + Entry.name),
      position: memory.dword(entry + Entry.position),
      moveTo: (position) => memory.setDword(entry + Entry.position, position),
    };
  }

  private onHost<T>(name: string, flags: string, use: (file: number) => T): T {
    const path = this.drives.hostPath(name);
    let file: number | undefined;
    try {
      file = openSync(path, flags);
      return use(file);
    } catch {
      throw new DosError(Code.accessDenied);
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}

interface OpenFile {
  index: number;
  name: string;
  position: number;
  moveTo(position: number): void;
}
