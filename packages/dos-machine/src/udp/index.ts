import { hasCode, RetroError } from "@retro/core";
import {
  type Address,
  CAPABILITY,
  DosClient,
  HOST_CPU_CLASS,
  isExtended,
  nameOf,
  OPEN_KEY,
  PHASE,
  type TextScreen,
  TICKS_PER_SECOND,
  UdpLink,
} from "@retro/dos-udp";
import { textWords } from "../keys.js";
import type {
  CallOptions,
  FileEntry,
  Frame,
  ReadOptions,
  Screen,
  ScreenOptions,
  Target,
  TargetCapabilities,
  TargetStatus,
  Typing,
} from "../target.js";
import { toFileEntry, toScreen } from "./decode.js";
import { wirePath } from "./paths.js";

const LINK = { backend: "dos-agent", transport: "packet-driver-udp" };
const GRAPHICS_ADAPTERS = ["CGA", "Hercules", "EGA", "VGA"];
const DRIVE_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const CPU_NAMES = new Map([
  [0, "8088"],
  [2, "80286"],
  [3, "80386 or later"],
  [HOST_CPU_CLASS, "host"],
]);

export interface UdpOptions {
  address: Address;
  /** From `passphraseKey` or `rawKey`, or `OPEN_KEY`. */
  key: Buffer;
  /** How long the machine may be silent or busy. Default: 10 s. */
  patienceMs?: number | undefined;
}

/** A machine that runs an agent, ours or DOS MCP's. Nothing is sent until it is used. */
export class UdpTarget implements Target {
  readonly #client: DosClient;
  readonly #identity: string;
  readonly #openMode: boolean;
  #lastCapture: TextScreen | undefined;
  #generation = 0;

  constructor({ address, key, patienceMs }: UdpOptions) {
    const link = new UdpLink(address);
    this.#client = new DosClient({ link, key, patienceMs });
    this.#identity = link.name;
    this.#openMode = key.equals(OPEN_KEY);
  }

  get connected(): boolean {
    return this.#client.connection.connected;
  }

  /** When it last answered, as `Date.now()` counts. 0 if it never has. */
  get heardAt(): number {
    return this.#client.connection.heardAt;
  }

  async status(options?: CallOptions): Promise<TargetStatus> {
    const agent = await this.#client.status(options);
    const dos = agent.cpuClass !== HOST_CPU_CLASS;
    return {
      ...LINK,
      phase: nameOf(PHASE, agent.phase),
      identity: this.#identity,
      operatingSystem: dos ? `DOS ${agent.dosMajor}.${agent.dosMinor}` : "simulator (host shell)",
      architecture: CPU_NAMES.get(agent.cpuClass) ?? `x86-class-${agent.cpuClass}`,
      agentVersion: `${agent.agentMajor}.${agent.agentMinor}`,
      uptimeSeconds: agent.ticks / TICKS_PER_SECOND,
      conventionalKb: dos ? agent.conventionalKb : undefined,
      openMode: this.#openMode,
    };
  }

  diagnostics(options?: CallOptions): Promise<Record<string, number | boolean> | undefined> {
    return this.#client.diagnostics(options);
  }

  async capabilities(options: CallOptions = {}): Promise<TargetCapabilities> {
    const { bits, columns, rows, keysPerRequest } = await this.#client.capabilities(options);
    const has = (capability: number): boolean => (bits & capability) !== 0;
    const extended = isExtended(await this.#client.connection.agent(options.signal));
    return {
      ...LINK,
      columns,
      rows,
      graphics: has(CAPABILITY.graphics) ? GRAPHICS_ADAPTERS : [],
      keyboard: has(CAPABILITY.keyboard) ? "bios-queue" : null,
      keysPerRequest,
      fileRead: has(CAPABILITY.fileRead),
      fileWrite: has(CAPABILITY.fileWrite),
      fileManagement: extended && has(CAPABILITY.fileRead | CAPABILITY.fileWrite),
    };
  }

  async screen({ signal, watching, digestPicture = false }: ScreenOptions = {}): Promise<Screen> {
    const since = watching ? this.#lastCapture : undefined;
    const capture = await this.#client.captureText({ signal, since, digestGraphics: digestPicture });
    if (!this.#lastCapture?.cells.equals(capture.cells)) this.#generation++;
    this.#lastCapture = capture;
    return toScreen(capture, this.#generation, digestPicture);
  }

  graphics(options?: CallOptions): Promise<Frame> {
    return this.#client.captureGraphics(options);
  }

  async type({ text, keys, delayMs }: Typing, options?: CallOptions): Promise<void> {
    await this.#client.sendKeys([...textWords(text), ...keys], { ...options, delayMs });
  }

  readFile(path: string, options: ReadOptions = {}): Promise<Buffer> {
    return this.#at(path, options, (bytes) => this.#client.download(bytes, options));
  }

  writeFile(path: string, data: Buffer, options: CallOptions & { overwrite: boolean }): Promise<void> {
    return this.#at(path, options, (bytes) => this.#client.upload(bytes, data, options));
  }

  async listFiles(path: string, options: CallOptions = {}): Promise<FileEntry[]> {
    const list = (bytes: Buffer) => this.#client.list(bytes, options);
    try {
      return (await this.#at(path, { ...options, mayBeRoot: true }, list)).map(toFileEntry);
    } catch (error) {
      // Only an agent whose root is ALL refuses the empty path.
      if (!hasCode(error, "bad-path") || !/^[\s\\/.]*$/.test(path) || path.includes("..")) throw error;
      return this.#drives(options);
    }
  }

  deleteFile(path: string, options: CallOptions = {}): Promise<void> {
    return this.#at(path, options, (bytes) => this.#client.delete(bytes, options));
  }

  makeDirectory(path: string, options: CallOptions = {}): Promise<void> {
    return this.#at(path, options, (bytes) => this.#client.makeDirectory(bytes, options));
  }

  async close(): Promise<void> {
    this.#client.close();
  }

  /** The protocol has no list of drives, so each letter is tried. A drive without a disk is left out. */
  async #drives(options: CallOptions): Promise<FileEntry[]> {
    const drives: FileEntry[] = [];
    for (const letter of DRIVE_LETTERS) {
      try {
        await this.#client.list(Buffer.from(`${letter}:\\`), options);
        drives.push({ name: `${letter}:`, directory: true, size: 0, modified: "" });
      } catch (error) {
        if (!hasCode(error, "not-found", "not-ready", "agent-error")) throw error;
      }
    }
    return drives;
  }

  /** The client's errors do not know the path, which it has only as bytes. */
  async #at<T>(
    path: string,
    { signal, mayBeRoot = false }: CallOptions & { mayBeRoot?: boolean },
    work: (bytes: Buffer) => Promise<T>,
  ): Promise<T> {
    const dos = (await this.#client.connection.agent(signal)).cpuClass !== HOST_CPU_CLASS;
    try {
      return await work(wirePath(path, { dos, mayBeRoot }));
    } catch (cause) {
      if (!(cause instanceof RetroError)) throw cause;
      throw new RetroError(cause.code, cause.fault, `${path || "The root"}: ${cause.message}`, { cause });
    }
  }
}
