import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Reader, readSections, SECTION, type Sections, type Signature } from "./wasm-binary.js";

export interface WasmFunctionInfo {
  index: number;
  typeIndex: number;
  signature: Signature;
  body: Buffer;
}

export function required<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null) throw new Error(`The DOSBox build lacks ${what}.`);
  return value;
}

/** The installed DOSBox binary, taken apart, with its functions found by name. */
export class WasmModule {
  readonly bytes: Buffer;
  readonly sections: Sections;
  readonly bodies: Buffer[];
  /** Imported functions take the first indices. */
  readonly importCount: number;
  readonly indexByName = new Map<string, number>();
  readonly #signatures: Signature[];
  readonly #typeIndices: number[];

  constructor() {
    const { resolve } = createRequire(import.meta.url);
    this.bytes = readFileSync(resolve("emulators/dist/wdosbox.wasm"));
    this.sections = readSections(this.bytes);
    this.importCount = this.read(SECTION.import).number();
    this.bodies = this.read(SECTION.code).vector((reader) => reader.sized());
    this.#typeIndices = this.read(SECTION.function).vector((reader) => reader.number());
    this.#signatures = this.read(SECTION.type).vector((reader) => {
      reader.at++;
      return { parameters: [...reader.sized()], results: [...reader.sized()] };
    });
    const symbols = readFileSync(resolve("emulators/dist/wdosbox.js.symbols"), "utf8");
    for (const [, index, name = ""] of symbols.matchAll(/^(\d+):([^(\n]+)/gm)) {
      this.indexByName.set(name, Number(index));
    }
  }

  section(id: number): Buffer {
    return required(this.sections.get(id), `section ${id}`);
  }

  read(id: number): Reader {
    return new Reader(this.section(id));
  }

  function(name: string): WasmFunctionInfo {
    const index = required(this.indexByName.get(name), name);
    const typeIndex = required(this.#typeIndices[index - this.importCount], name);
    const signature = required(this.#signatures[typeIndex], name);
    return { index, typeIndex, signature, body: required(this.bodies[index - this.importCount], name) };
  }
}
