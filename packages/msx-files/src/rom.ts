import { badApplication, type Contents, SPACE_SIZES } from "./application-types.js";

const PAGE = 0x4000;
const HEADER_BYTES = 16;
/** Offsets of the header's pointers, after "AB". Zero means none. */
const POINTERS = { init: 2, statement: 4, device: 6, basicText: 8 };
const LD_ADDRESS_A = 0x32;
/** Where the Konami and ASCII mappers take bank numbers. */
const BANK_REGISTERS = new Set([
  0x5000, 0x6000, 0x6800, 0x7000, 0x77ff, 0x7800, 0x8000, 0x9000, 0xa000, 0xb000,
]);
/** Graphics can look like one or two bank switches by chance. */
const MIN_BANK_SWITCHES = 3;

export function hasRomHeader(file: Buffer): boolean {
  return headerOffset(file) !== undefined;
}

export function readRom(file: Buffer, path: string): Contents {
  const header = headerOffset(file);
  if (header === undefined) throw badApplication(path, 'has no cartridge header: "AB" at offset 0 or 4000h');
  const pointer = (offset: number): number | undefined => file.readUInt16LE(header + offset) || undefined;
  const rom = { size: file.length, init: pointer(POINTERS.init), basicText: pointer(POINTERS.basicText) };
  const inside = rom.init ?? rom.basicText ?? pointer(POINTERS.statement) ?? pointer(POINTERS.device) ?? PAGE;
  // A small ROM belongs in the page that its header points into. A larger one starts with page 1.
  const headerAddress = file.length <= PAGE && inside < 3 * PAGE ? inside & -PAGE : PAGE;
  const address = headerAddress - header;
  if (address + file.length > SPACE_SIZES.ram || switchesBanks(file, header)) {
    return { segments: [], entry: undefined, rom };
  }
  return {
    segments: [{ space: "ram", address, data: file }],
    entry: rom.init === undefined ? undefined : { mode: "run", address: rom.init },
    rom,
  };
}

function headerOffset(file: Buffer): number | undefined {
  return [0, PAGE].find(
    (offset) => file.length >= offset + HEADER_BYTES && file.toString("latin1", offset, offset + 2) === "AB",
  );
}

/** A mapper starts with its first bank at 4000h, and only a ROM of more than 32 KB needs one. */
function switchesBanks(file: Buffer, header: number): boolean {
  if (header !== 0 || file.length <= 2 * PAGE) return false;
  let switches = 0;
  for (let offset = 0; offset + 2 < file.length; offset++) {
    if (file[offset] === LD_ADDRESS_A && BANK_REGISTERS.has(file.readUInt16LE(offset + 1))) switches++;
  }
  return switches >= MIN_BANK_SWITCHES;
}
