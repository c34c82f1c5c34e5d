import { readUserFile } from "@retro/core";
import { parseSymbols } from "@retro/z80";
import { AgentChannel } from "./agent/channel.js";
import { Bench } from "./bench/bench.js";
import { SymbolTable } from "./debug/symbols.js";
import { readSettings, type Settings } from "./guest/settings.js";
import { LocalChannel } from "./openmsx/channel.js";

const MAX_SYMBOL_FILE_BYTES = 8 << 20;

/** The channels to MSX machines, and the symbols that they share. Making one starts and writes nothing. */
export class Desk {
  readonly symbols = new SymbolTable();
  readonly local: LocalChannel;
  readonly agent: AgentChannel;
  readonly bench: Bench;

  constructor(readonly settings: Settings = readSettings()) {
    this.local = new LocalChannel(settings, this.symbols);
    this.agent = new AgentChannel(settings, this.symbols);
    this.bench = new Bench(settings, this.local, this.agent);
  }

  /** Adds a file's symbols to those loaded, or replaces them. A bad file changes nothing. */
  async loadSymbols(
    path: string,
    replace = false,
  ): Promise<{ format: string; loaded: number; total: number; note?: string | undefined }> {
    const text = new TextDecoder().decode(await readUserFile(path, MAX_SYMBOL_FILE_BYTES));
    const { format, symbols, note } = parseSymbols(text);
    if (replace) this.symbols.clear();
    this.symbols.add(symbols);
    return { format, loaded: symbols.length, total: this.symbols.size, note };
  }

  async close(): Promise<void> {
    await this.bench.shutdown();
    await this.agent.disconnect();
    await this.local.shutdown();
  }
}
