/** Addresses in the BIOS data area. */
export const BIOS_DATA = {
  shiftFlags: 0x417,
  keyHead: 0x41a,
  keyTail: 0x41c,
  videoMode: 0x449,
  columns: 0x44a,
  /** Column and row, for each of eight pages. */
  cursors: 0x450,
  activePage: 0x462,
  breakFlag: 0x471,
  keyRingStart: 0x480,
  lastRow: 0x484,
  keyboardStatus: 0x496,
  keyboardLights: 0x497,
} as const;
