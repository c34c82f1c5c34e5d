import { extname } from "node:path";
import { readUserFile } from "@retro/core";
import { type FoundSymbols, loadSymbolsBeside } from "@retro/debugger";
import { isLinkerMap, parseSymbolFile } from "./parse.js";
import { MAX_SYMBOL_FILE_BYTES, type SymbolFile } from "./symbol-file.js";

/** A game's GAME.MAP is as likely to be a level, and a GAME.SYM to be binary. Those are passed over in silence. */
export function findSymbolsBeside<Loaded extends object>(
  program: string,
  load: (file: SymbolFile) => Promise<Loaded>,
): Promise<FoundSymbols<Loaded>> {
  return loadSymbolsBeside(program, [".map", ".sym"], async (path) => {
    const content = await readUserFile(path, MAX_SYMBOL_FILE_BYTES).then(String, () => "");
    const isList = extname(path).toLowerCase() === ".sym" && content !== "" && !content.includes("\0");
    return isList || isLinkerMap(content) ? load(parseSymbolFile(content)) : undefined;
  });
}
