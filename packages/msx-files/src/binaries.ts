import { hex } from "@retro/core";
import { badApplication, type Contents, SPACE_SIZES } from "./application-types.js";

const COM_START = 0x0100;
const BLOAD_MARK = 0xfe;
/** FE, then three words: first address, last address, entry. */
const BLOAD_HEADER_BYTES = 7;

export function readCom(file: Buffer, path: string): Contents {
  if (COM_START + file.length > SPACE_SIZES.ram) {
    throw badApplication(path, `has ${file.length} bytes, which from 0100h run past FFFFh`);
  }
  return {
    segments: [{ space: "ram", address: COM_START, data: file }],
    entry: { mode: "run", address: COM_START },
  };
}

export function hasBloadHeader(file: Buffer): boolean {
  return file.length >= BLOAD_HEADER_BYTES && file[0] === BLOAD_MARK;
}

/** Only its name tells a file saved with `BSAVE …,S` from a program: .SC2, .SCC, .SR5, .GE5, .S12, .GRP. */
export function isScreenDump(path: string): boolean {
  return /\.(?:sc[0-8ac]|sr[5-8ac]|ge[578]|s1[0-2]|grp|vram)$/i.test(path);
}

export function readBload(file: Buffer, path: string): Contents {
  if (!hasBloadHeader(file))
    throw badApplication(path, "does not start with a BLOAD header (FE and three words)");
  const [first, last, entry] = [file.readUInt16LE(1), file.readUInt16LE(3), file.readUInt16LE(5)];
  const range = `${hex(first, 4)}h to ${hex(last, 4)}h`;
  if (last < first) throw badApplication(path, `has a BLOAD header that runs backwards, from ${range}`);
  const length = last - first + 1;
  const data = file.subarray(BLOAD_HEADER_BYTES, BLOAD_HEADER_BYTES + length);
  // Published files often give the address behind their last byte as the end.
  const endsBehind = data.length === length - 1 && data.length > 0;
  if (data.length < length && !endsBehind) {
    throw badApplication(
      path,
      `is cut short: its header promises ${length} bytes (${range}), and ${data.length} follow`,
    );
  }
  const extra = file.length - BLOAD_HEADER_BYTES - length;
  const note = endsBehind
    ? `The header's end address, ${hex(last, 4)}h, is one past the file's last byte.`
    : extra > 0
      ? `The file has ${extra} more ${extra === 1 ? "byte" : "bytes"} behind its end address, which BLOAD leaves out.`
      : undefined;
  if (isScreenDump(path))
    return { segments: [{ space: "vram", address: first, data }], entry: undefined, note };
  // Tools write an entry of 0 for data, and running it would reset the machine.
  return {
    segments: [{ space: "ram", address: first, data }],
    entry: entry === 0 ? undefined : { mode: "run", address: entry },
    note,
  };
}
