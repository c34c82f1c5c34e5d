import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Dice } from "./dice.js";
import { type Call, check, type Mix, WrongAnswer } from "./mix.js";

/** A guest that saves on command, in a machine that was started from a folder of the user's. */
export interface Saver {
  /** The user's files, by name. */
  originals: ReadonlyMap<string, Buffer>;
  /** The one of them that the guest saves to. */
  saveFile: string;
  /** The mark of the save that this content holds: 0 at first. Undefined if it is not whole. */
  markIn(content: Buffer): number | undefined;
  /** Resolves to the emulator's process. */
  start(writeBack: boolean): Promise<number>;
  end(): ReturnType<Call>;
  /** Has the guest save, and stop. */
  save(mark: number): Promise<void>;
  stepBack(count: number): Promise<unknown>;
  saveState(): Promise<unknown>;
  loadState(): Promise<unknown>;
}

/** Rewrites and deletes the user's files under a guest that saves and goes back. No file changes unasked, and no save is lost. */
export function originalsMix(saver: Saver, folder: string): Mix {
  const { originals, saveFile } = saver;
  const expected = new Map<string, Buffer>();
  let [pid, starts, marks] = [Number.NaN, 0, 0];
  let writesBack = false;
  /** The last save that is known to be finished, and the last that was seen on the host. */
  let [finished, seen] = [0, 0];

  /** After going back, a save may be written beside the file, which then stays as it was. */
  const isSave = (name: string): boolean => name.startsWith(saveFile);

  async function checkSave(where: string, least: number): Promise<number> {
    const names = (await readdir(where)).filter((name) => isSave(name) && !name.endsWith(".unfinished"));
    const marks = await Promise.all(
      names.map(async (name) => saver.markIn(await readFile(join(where, name))) ?? Number.NaN),
    );
    if (Math.max(...marks) >= least) return Math.max(...marks);
    throw new WrongAnswer(`${names} in ${where} hold the saves ${marks}, and not ${least} or a later one.`);
  }

  async function checkHost(): Promise<void> {
    // A file that is being written back has a hidden name for a moment.
    const isOurs = (name: string): boolean =>
      writesBack && (name.startsWith(".") || (isSave(name) && name !== saveFile));
    const names = (await readdir(folder)).filter((name) => !isOurs(name));
    check("The user's folder", names.sort(), [...expected.keys()].sort());
    for (const [name, content] of expected) {
      if (writesBack && name === saveFile) seen = await checkSave(folder, seen);
      else
        check(
          `Whether ${name} is as its user left it`,
          content.equals(await readFile(join(folder, name))),
          true,
        );
    }
  }

  async function put(name: string, content: Buffer | undefined): Promise<void> {
    await (content ? writeFile(join(folder, name), content) : rm(join(folder, name), { force: true }));
    if (content) expected.set(name, content);
    else expected.delete(name);
  }

  async function save(): Promise<void> {
    const mark = ++marks;
    await saver.save(mark);
    finished = mark;
    await checkHost();
  }

  async function disturbOriginals(dice: Dice): Promise<void> {
    for (const [name, { length }] of originals) {
      if (writesBack && name === saveFile) continue;
      await put(name, [undefined, Buffer.alloc(0), Buffer.alloc(length, dice.bytes(16))][dice.between(0, 2)]);
    }
    await save();
  }

  async function stop(): Promise<void> {
    const [least, { kept_in }] = [finished, await saver.end()];
    finished = 0;
    if (expected.size > 0) await checkHost();
    if (least > 0) await checkSave(writesBack ? folder : String(kept_in), least);
  }

  async function start(): Promise<void> {
    try {
      await stop();
    } finally {
      [finished, seen, writesBack] = [0, 0, ++starts % 2 === 0];
      await rm(folder, { recursive: true, force: true });
      await mkdir(folder);
      for (const [name, content] of originals) await put(name, content);
    }
    pid = await saver.start(writesBack);
    await save();
  }

  return {
    name: "originals",
    share: 0.1,
    actions: [
      { name: "save", weight: 2, run: save },
      { name: "rewrite or delete the originals", weight: 3, run: disturbOriginals },
      {
        name: "save and step back",
        weight: 2,
        async run(dice) {
          await save();
          await saver.stepBack(dice.between(1, 12));
          await checkHost();
        },
      },
      {
        name: "load an earlier state",
        weight: 2,
        async run(dice) {
          await save();
          await saver.saveState();
          await disturbOriginals(dice);
          await saver.loadState();
          await checkHost();
        },
      },
    ],
    excuses: { killed: ["emulator-lost"], silent: ["timeout"] },
    start,
    stop,
    pid: () => pid,
    async checkLoss() {
      // A kill may take the last save with it, but none of the user's files.
      finished = 0;
      await checkHost();
    },
    reconcile: start,
  };
}
