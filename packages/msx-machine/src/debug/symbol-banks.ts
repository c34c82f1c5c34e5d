// Symbol files number banks in their own ways, and seldom say which memory they mean. This decides it for
// one file, from what is in the machine.

import type { ProgramSymbol } from "@retro/z80";
import {
  ADDRESS_SPACE,
  type Device,
  inCartridgePages,
  type MemoryMap,
  PAGE_BYTES,
  pageOf,
  WINDOW_BYTES,
  windowOf,
} from "./memory-map.js";
import type { MsxAddress } from "./model.js";

/** Where a cartridge's file starts, as long as no bank has been switched. */
const ROM_START = PAGE_BYTES;
/** For a label of which only the bank and the offset are known. */
const USUAL_WINDOW = 2 * PAGE_BYTES;

interface Label {
  at: number;
  bank: number | undefined;
  bankBytes: number | undefined;
  usualBankBytes?: number | undefined;
  inBank: boolean;
}

/** The address of each symbol, in their order. */
export function placeSymbols(symbols: readonly ProgramSymbol[], map: MemoryMap): MsxAddress[] {
  const { megaRom } = map;
  const labels = symbols.map((symbol) => labelOf(symbol, megaRom !== undefined));
  const real = labels.filter((label) => label !== undefined);
  const place = megaRom
    ? inMegaRom(real, megaRom)
    : inSegments(real, map.devices.find(isUnknownMegaRom) ?? map.mapper);
  return symbols.map(([, value], index) => {
    const label = labels[index];
    return { space: "memory", at: label?.at ?? value, ...(label && place(label)) };
  });
}

function labelOf([, value, facts = {}]: ProgramSymbol, isMegaRom: boolean): Label | undefined {
  const { bank, bankBytes, usualBankBytes, constant, inBank = false } = facts;
  if (constant) return undefined;
  // A source may put the bank above bit 15 itself, as linkers do.
  const at = value % ADDRESS_SPACE;
  if (value === at) return { at, bank, bankBytes, usualBankBytes, inBank };
  return isMegaRom && inCartridgePages(at)
    ? { at, bank: Math.floor(value / ADDRESS_SPACE), bankBytes, inBank }
    : undefined;
}

/** Only the bank that it has selected can be read. */
const isUnknownMegaRom = ({ external, kind }: Device): boolean => external && kind === "megarom";
const isInRom = ({ at, inBank }: Label): boolean => inBank || inCartridgePages(at);

function inMegaRom(labels: Label[], rom: Device): (label: Label) => Partial<MsxAddress> {
  const banked = labels.filter((label) => label.bank !== undefined && isInRom(label));
  const guessedBytes = likeliestBankSize(banked, rom);
  const offsetOf = ({ at, bank, bankBytes = guessedBytes }: Label): number =>
    bank === undefined ? at - ROM_START : bank * bankBytes + (at % bankBytes);
  const segmentOf = (label: Label): number => Math.floor(offsetOf(label) / rom.bankBytes);
  const taken = new Set(banked.map(segmentOf));
  return (label) => {
    // A file without any banks says nothing of where its labels are.
    if (!isInRom(label) || banked.length === 0) return {};
    const { at, bank, inBank } = label;
    const inRom = { slot: rom.slot, segment: segmentOf(label) };
    if (inBank)
      return { ...inRom, at: USUAL_WINDOW + (offsetOf(label) % rom.bankBytes), anyWindow: rom.bankBytes };
    // Its place in the ROM is another bank's, so it is a variable or an equate, such as a mapper's register.
    if (bank === undefined && taken.has(inRom.segment)) return { orRam: true };
    // Variables have no bank, or bank 0.
    return bank === undefined || (bank === 0 && pageOf(at) === 2) ? { ...inRom, orRam: true } : inRom;
  };
}

/** 8 or 16 KB: the size with which fewer labels make no sense, and of equals the tool's usual one or the mapper's. */
function likeliestBankSize(labels: Label[], rom: Device): number {
  const halfOf = ({ at }: Label): number => windowOf(at) % 2;
  const lowerHalves = new Set(labels.filter((label) => halfOf(label) === 0).map(({ bank }) => bank));
  const blank = new Set(rom.blank);
  const misfits = (size: number): number =>
    labels.filter((label) => {
      const { at, bank = 0, inBank } = label;
      const offset = bank * size + (at % size);
      if (offset >= rom.bytes || blank.has(windowOf(offset))) return true;
      if (size === PAGE_BYTES) return false;
      if (inBank) return at >= size;
      return (halfOf(label) === 1 && lowerHalves.has(bank)) || offset % rom.bankBytes !== at % rom.bankBytes;
    }).length;
  const usual = labels[0]?.usualBankBytes ?? rom.bankBytes;
  const other = usual === PAGE_BYTES ? WINDOW_BYTES : PAGE_BYTES;
  return misfits(other) < misfits(usual) ? other : usual;
}

/** Some assemblers give every label a bank, even in a plain program. There it counts only if banks share addresses. */
function inSegments(labels: Label[], device: Device | undefined): (label: Label) => Partial<MsxAddress> {
  const isAlwaysGiven =
    labels.every(({ bank, at }) => bank !== undefined || !inCartridgePages(at)) &&
    labels.some(({ bank }) => bank === 0);
  const banksIn = Array.from({ length: ADDRESS_SPACE / WINDOW_BYTES }, () => new Set<number>());
  for (const { at, bank } of labels) if (bank !== undefined) banksIn[windowOf(at)]?.add(bank);
  return ({ at, bank, bankBytes, inBank }) => {
    if (inBank) return { anyWindow: PAGE_BYTES };
    const isShared = (banksIn[windowOf(at)]?.size ?? 0) > 1;
    if (bank === undefined || (!isShared && (isAlwaysGiven || bankBytes !== undefined || pageOf(at) === 3)))
      return {};
    return { slot: device?.slot, segment: Math.floor((bank * (bankBytes ?? PAGE_BYTES)) / PAGE_BYTES) };
  };
}
