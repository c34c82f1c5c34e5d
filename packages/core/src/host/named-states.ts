import { mkdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { badArgument, RetroError } from "../errors.js";
import { type FileContent, namesIn, writeFailed, writeFileAtomic } from "../files.js";
import { folderNameOf } from "./state-folder.js";

export interface NamedState {
  name: string;
  /** What it is a state of: the real path of a program, or words for a machine without one. */
  program: string;
  path: string;
  saved_at: string;
  bytes: number;
}

const EXTENSION = ".state";
const PROGRAM_FILE = "program.txt";
const MAX_NAME_BYTES = 80;
const MAX_QUOTED = 20;

/** Letter case does not count, as some file systems ignore it. */
const folded = (text: string): string => text.normalize("NFC").trim().toLowerCase();

/** A name as a file name on any system. */
function fileNameOf(name: string): string {
  const plain = name.normalize("NFC").trim();
  if (plain === "" || Buffer.byteLength(plain) > MAX_NAME_BYTES)
    throw new RetroError("bad-name", "caller", `A state needs a name of up to ${MAX_NAME_BYTES} bytes.`);
  const escaped = (character: string): string => Buffer.from(character).toString("hex").replace(/../g, "%$&");
  return plain.replace(/[^\w-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)$)./giu, escaped) + EXTENSION;
}

/** Saved states by program and name, as `PROGRAM/NAME.state` in a folder. They outlive the server. */
export class NamedStates {
  constructor(private readonly folder: string) {}

  /** Those of one program, or of all. */
  async list(program?: string): Promise<NamedState[]> {
    const folders = program === undefined ? await namesIn(this.folder) : [folderNameOf(program)];
    const states = await Promise.all(folders.sort().map((name) => statesIn(join(this.folder, name))));
    return states.flat();
  }

  /** Replaces this program's state of that name. */
  async save(program: string, name: string, content: FileContent): Promise<NamedState> {
    const folder = join(this.folder, folderNameOf(program));
    const earlier = (await statesIn(folder)).find((state) => folded(state.name) === folded(name));
    const path = earlier?.path ?? join(folder, fileNameOf(name));
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
      throw writeFailed(folder, cause);
    });
    if (!earlier) await writeFileAtomic(join(folder, PROGRAM_FILE), program);
    await writeFileAtomic(path, content);
    return describe(program, path);
  }

  /**
   * The state of that name that belongs to the `loaded` program. `of` asks for another program's, by its
   * path or file name. With neither, the name must be one program's alone. `others` are states that lie
   * elsewhere, such as those of an earlier format. One of these here hides its namesake among them.
   */
  async find(
    name: string,
    {
      loaded,
      of,
      others = [],
    }: { loaded?: string | undefined; of?: string | undefined; others?: NamedState[] },
  ): Promise<NamedState> {
    const here = await this.list();
    const isHidden = (other: NamedState): boolean =>
      here.some((state) => state.program === other.program && folded(state.name) === folded(other.name));
    const all = [...here, ...others.filter((other) => !isHidden(other))];
    const belongs = ({ program }: NamedState): boolean =>
      of === undefined
        ? program === (loaded ?? program)
        : program === of || folded(basename(program)) === folded(of);
    const named = all.filter((state) => folded(state.name) === folded(name));
    const [found, ...rivals] = named.filter(belongs);
    if (found && rivals.length === 0) return found;
    const title = `state ${JSON.stringify(name)}`;
    const owners = quoted(named.map(({ program }) => program));
    if (found) throw badArgument(`There is a ${title} of each of ${owners}. Give program to choose one.`);
    const names = quoted(all.filter(belongs).map((state) => state.name));
    const scope = of ?? loaded;
    const message = [
      `There is no ${title}${scope === undefined ? "" : ` of ${scope}`}.`,
      names ? `There are: ${names}.` : "None has been saved.",
      owners && `That name belongs to ${owners}: give program to load it all the same.`,
    ];
    throw new RetroError("not-found", "caller", message.filter(Boolean).join(" "));
  }
}

function quoted(texts: readonly string[]): string {
  return texts
    .slice(0, MAX_QUOTED)
    .map((text) => JSON.stringify(text))
    .join(", ");
}

async function statesIn(folder: string): Promise<NamedState[]> {
  const files = (await namesIn(folder)).filter((file) => /^(?:[\w-]|%[0-9a-f]{2})+\.state$/.test(file));
  if (files.length === 0) return [];
  const program = await readFile(join(folder, PROGRAM_FILE), "utf8").catch(() => basename(folder));
  return Promise.all(files.sort().map((file) => describe(program, join(folder, file))));
}

async function describe(program: string, path: string): Promise<NamedState> {
  const { mtime, size } = await stat(path);
  const name = decodeURIComponent(basename(path, EXTENSION));
  return { name, program, path, saved_at: mtime.toISOString(), bytes: size };
}
