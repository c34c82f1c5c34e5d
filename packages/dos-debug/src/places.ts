import { hex } from "@retro/core";
import type { Location } from "@retro/debugger";
import type { LoadedProgram } from "./backends/backend.js";
import { END_OF_CONVENTIONAL_MEMORY } from "./cpu.js";

/** The module of all that is not the program's. Its offsets are linear addresses. */
export const MEMORY = "memory";

/** What lies behind the image is the program's too: its uninitialised data, its stack and its heap. */
export function locate(linear: number, program: LoadedProgram | undefined): Location {
  const offset = linear - (program?.imageSegment ?? 0) * 16;
  const isOwn = offset >= 0 && (linear < END_OF_CONVENTIONAL_MEMORY || offset < (program?.imageSize ?? 0));
  return program && isOwn ? { module: program.name, offset } : { module: MEMORY, offset: linear };
}

/** Where DOS took that byte from, in the EXE or COM file. */
export function formatFileOffset(linear: number, program: LoadedProgram | undefined): string | undefined {
  if (!program?.inFile) return undefined;
  const offset = linear - program.imageSegment * 16;
  const { start, length } = program.inFile;
  return offset >= 0 && offset < length ? `0x${hex(start + offset, 4)}` : undefined;
}
