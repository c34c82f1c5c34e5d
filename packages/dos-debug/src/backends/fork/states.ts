import { randomBytes } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RetroError, sha256 } from "@retro/core";
import { decodeRegisters, encodeRegisters } from "@retro/x86";
import { findCallChain } from "../../call-chain.js";
import type { CpuState } from "../../cpu.js";
import { isCallback } from "../../disassembly.js";
import { unsupported } from "../../errors.js";
import { badState, seal, unseal } from "../../sealed.js";
import type { LoadedState, States } from "../backend.js";
import type { Connection } from "../connection.js";
import type { DriveFile, DriveStates } from "./drive-states.js";
import type { Launcher } from "./launcher.js";
import type { NullModems } from "./null-modems.js";
import { commitOpenFiles } from "./open-files.js";
import { BORROWED, BORROWED_SIZE, type ForkStub, isRom } from "./stub.js";

const FORMAT = { name: "DOSBox-X with drive C", version: 2 };
/** In the emulator's working folder. The fork does not unescape paths, so it is given none of the user's. */
const STATE_FILE = "state.sav";
/** The borrowed bytes behind the idle loop's jump. */
const MARK = { address: BORROWED.offset + 2, length: BORROWED_SIZE - 2 };
const CONVENTIONAL_MEMORY = 0xa_0000;
/** A load cancels the fork's timers but leaves its UARTs as they are, so a byte on its way would block one for ever. */
const AWAIT_UARTS = [
  "bafd03eca84074fb", // mov dx,3FDh; again: in al,dx; test al,40h; jz again
  "bafd02eca84074fb", // the same for COM2
  "31c9ece2fd", // xor cx,cx; wait: in al,dx; loop wait: 65 ms, as no register tells of a byte coming in
];

export interface ForkParts {
  connection: Connection;
  stub: ForkStub;
  launcher: Launcher;
  drive: DriveStates;
  serial: NullModems;
  folder: string;
  /** What must be the same where a state is loaded, each under the words that a refusal uses. */
  identify(): Promise<Record<string, string>>;
}

/**
 * The fork's own states, with what they lack: the guest's files, output and serial data. It serves them only
 * while it runs, so the CPU idles meanwhile and its real registers are kept here. It reports success
 * whatever happened, so a state holds a random mark, and counts as loaded when memory is as it was.
 */
export class ForkStates implements States {
  constructor(private readonly parts: ForkParts) {}

  async save(): Promise<Buffer> {
    const { stub, launcher, drive, serial, identify } = this.parts;
    const cpu = await stub.realMode("save a state");
    const { registers } = cpu;
    if (await this.#isInsideEmulator(cpu))
      throw unsupported(
        "DOSBox-X cannot save in the middle of this DOS or BIOS call. Stop before the call with an interrupt breakpoint, or use the embedded back end.",
        "leave-service",
      );
    await commitOpenFiles(stub, launcher.scratch);
    const borrowed = await stub.gdb.readMemory(BORROWED.offset, BORROWED_SIZE);
    const { machine, memory } = await this.#withFile((path) =>
      stub.spinning(async () => {
        await stub.gdb.writeMemory(MARK.address, randomBytes(MARK.length));
        const memory = await this.#memoryDigest();
        await this.#ask("savestate");
        const machine = await readFile(path).catch(() => undefined);
        if (machine && (await this.#loads(memory))) return { machine, memory };
        throw new RetroError(
          "save-failed",
          "peer",
          "DOSBox-X wrote no state that it can load. Is the temporary folder full?",
        );
      }),
    );
    const { files, deleted } = await drive.touched();
    const { stdout, stderr, exit } = launcher.progress;
    const blobs = [machine, stdout.data, stderr.data, ...files.map(({ data }) => data ?? Buffer.alloc(0))];
    const facts = {
      identity: await identify(),
      program: drive.program,
      serial: serial.unread.map((data) => ({ data: data.toString("base64") })),
      deleted: deleted.map((path) => ({ path })),
      memory,
      registers: encodeRegisters(registers).toString("base64"),
      borrowed: borrowed.toString("base64"),
      exit,
      machine: machine.length,
      stdout: { size: stdout.data.length, total: stdout.total },
      stderr: { size: stderr.data.length, total: stderr.total },
      files: files.map(({ data, ...file }) => ({ ...file, size: data?.length })),
    };
    return seal(FORMAT, facts, ...blobs);
  }

  async load(state: Buffer): Promise<LoadedState> {
    const { stub, launcher, drive, serial, identify } = this.parts;
    const { version, facts, body } = unseal(FORMAT, state);
    for (const [what, here] of Object.entries(await identify())) {
      const there = facts.object("identity").text(what);
      if (there !== here) throw badState(`It is from another ${what}: ${there}, and not ${here}.`);
    }
    const isOfProgram =
      version === 1
        ? facts.object("identity").has(`build of ${drive.program}`)
        : facts.text("program") === drive.program;
    if (!isOfProgram) throw badState(`It is of another program than ${drive.program}.`);
    await stub.realMode("load a state");
    let taken = 0;
    const take = (size: number): Buffer => {
      taken += size;
      return body.subarray(taken - size, taken);
    };
    const output = (name: string) => ({
      data: take(facts.object(name).integer("size")),
      total: facts.object(name).integer("total"),
    });
    const machine = take(facts.integer("machine"));
    const [stdout, stderr] = [output("stdout"), output("stderr")];
    const files: DriveFile[] = facts.list("files").map((file) => ({
      path: file.text("path"),
      data: file.has("size") ? take(file.integer("size")) : undefined,
      modified: file.integer("modified"),
      readOnly: file.has("readOnly") && file.flag("readOnly"),
    }));
    const listed = (name: string) => (version === 1 ? [] : facts.list(name));
    const deleted = listed("deleted").map((file) => file.text("path"));

    await commitOpenFiles(stub, launcher.scratch);
    await stub.runCode(Buffer.from(AWAIT_UARTS.join(""), "hex"), launcher.scratch);
    // The files that the state has open must be there when it loads.
    const before = await drive.touched();
    try {
      await drive.restore({ files, deleted });
      await this.#withFile(async (path) => {
        await writeFile(path, machine);
        if (!(await stub.spinning(() => this.#loads(facts.text("memory")))))
          throw new RetroError(
            "load-failed",
            "peer",
            "DOSBox-X reported success, but its memory is not the state's.",
          );
      });
    } catch (error) {
      await drive.restore(before);
      throw error;
    }
    await stub.writeRegisters(decodeRegisters(facts.base64("registers")));
    await stub.gdb.writeMemory(BORROWED.offset, facts.base64("borrowed"));
    serial.unread = listed("serial").map((port) => port.base64("data"));
    return {
      halt: launcher.rewind({ stdout, stderr, exit: facts.has("exit") ? facts.integer("exit") : undefined }),
      differing: await drive.differing(files),
    };
  }

  /** Whether C++ code of the fork may be waiting for the guest. No state holds that, so loading would end in its shell. */
  async #isInsideEmulator(cpu: CpuState): Promise<boolean> {
    const { stub } = this.parts;
    const frames = await findCallChain(
      { readMemory: (address, length) => stub.gdb.readMemory(address, length), selectorBase: async () => 0 },
      cpu,
    );
    for (const { place, link, entry } of frames) {
      const address = place.base + place.offset;
      if (!isRom(address)) continue;
      if (!entry || (link?.checked && isCallback(await stub.gdb.readMemory(address, 2)))) return true;
    }
    return false;
  }

  async #loads(memory: string): Promise<boolean> {
    await this.parts.stub.gdb.writeMemory(MARK.address, Buffer.alloc(MARK.length));
    await this.#ask("loadstate");
    return (await this.#memoryDigest()) === memory;
  }

  async #ask(command: "savestate" | "loadstate"): Promise<void> {
    const { stub, connection } = this.parts;
    await stub.running(() => connection.monitor(command, { file: STATE_FILE }));
  }

  async #memoryDigest(): Promise<string> {
    return sha256(await this.parts.stub.gdb.readMemory(0, CONVENTIONAL_MEMORY));
  }

  async #withFile<T>(work: (path: string) => Promise<T>): Promise<T> {
    const path = join(this.parts.folder, STATE_FILE);
    try {
      return await work(path);
    } finally {
      await rm(path, { force: true });
    }
  }
}
