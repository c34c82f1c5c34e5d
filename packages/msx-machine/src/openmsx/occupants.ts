import { isAbsolute } from "node:path";
import { digestOfContent } from "@retro/core";
import type { Breakpoints, Remembered } from "@retro/debugger";
import type { Msx } from "../debug/model.js";
import type { Program, ProgramSymbols, Relabelling } from "../debug/program-symbols.js";
import type { Drives } from "./media/drives.js";
import { isAsCopied, realPathOf, WHOLE } from "./media/origin.js";

const isCartridge = ({ role }: Program): boolean => role.startsWith("cart");

/** Tells the symbols which programs come into an emulator, and which go. */
export class Occupants {
  constructor(
    private readonly drives: Drives,
    private readonly breakpoints: Breakpoints<Msx>,
    private readonly symbols: ProgramSymbols,
  ) {}

  /** Once the emulator has its media. What lies in `ownFolder`, such as the agent's ROM, is not the user's. */
  async begin(earlier?: readonly Remembered<Msx>[], ownFolder?: string): Promise<Relabelling> {
    const programs = (await this.#inserted()).filter(({ path }) => !ownFolder || !path.startsWith(ownFolder));
    return this.symbols.begin(this.breakpoints, programs, earlier);
  }

  /** A game's second disk is no new program. A new cartridge also takes the place of a loaded file. */
  async mediumChanged(device: string): Promise<Relabelling> {
    if (!this.symbols.isFollowing(this.breakpoints)) return {};
    const program = (await this.#inserted()).find((each) => each.device === device);
    if (device.startsWith("cart"))
      return this.symbols.change(
        program ? [program] : [],
        ({ role }) => role === (program ? "file" : device),
      );
    const first = this.symbols.programAs("disk");
    return program && (!first || first.owner === program.owner) ? this.symbols.change([program]) : {};
  }

  async fileLoaded(path: string): Promise<Relabelling> {
    const [owner, build] = await Promise.all([realPathOf(path), digestOfContent({ copyOf: path })]);
    return this.symbols.change([{ role: "file", owner, path, build }]);
  }

  /** `owner` is the state's program. What the last machine had too keeps its symbols as they are. */
  async stateLoaded(owner: string): Promise<Relabelling> {
    const programs: Program[] = await this.#inserted(true);
    if (isAbsolute(owner) && !programs.some((program) => program.owner === owner))
      programs.push({ role: "file", owner, path: owner });
    const arriving = programs.filter((program) => {
      const now = this.symbols.programAs(program.role);
      return now?.owner !== program.owner || (isCartridge(program) && now.build !== program.build);
    });
    const isSameProgram = programs.length > 0 && arriving.length === 0;
    const leaves = (old: Program): boolean =>
      !programs.some(({ role }) => role === old.role) && (isCartridge(old) || !isSameProgram);
    return this.symbols.change(arriving, leaves);
  }

  /** The first disk or tape, and then the cartridges. */
  async #inserted(mayBeOutdated = false): Promise<(Program & { device: string })[]> {
    const media = await this.drives.usersMedia();
    const disk = media.find(({ device }) => /^(disk|cassette)/.test(device));
    const cartridges = media
      .filter(({ device }) => device.startsWith("cart"))
      .map(async ({ origin, ...medium }) => ({
        ...medium,
        role: medium.device,
        build: origin?.digests[WHOLE],
        isOutdated: mayBeOutdated && origin && !(await isAsCopied(origin)),
      }));
    return [...(disk ? [{ ...disk, role: "disk" }] : []), ...(await Promise.all(cartridges))];
  }
}
