import { hex } from "@retro/core";

/** Reads "00 first, 01 second" into a map. */
function table(list: string): Map<number, string> {
  return new Map(
    list.split(/,\s+/).map((entry) => [Number.parseInt(entry, 16), entry.replace(/^\s*\w+ /, "")]),
  );
}

const DOS = table(`00 terminate program, 01 read character with echo, 02 write character, 03 read from AUX,
  04 write to AUX, 05 write to printer, 06 direct console I/O, 07 read character directly, 08 read character without echo,
  09 print string, 0A read line, 0B check for input, 0C flush input and read, 0D reset disks, 0E select drive,
  0F open FCB, 10 close FCB, 11 find first FCB, 12 find next FCB, 13 delete FCB, 14 read FCB, 15 write FCB, 16 create FCB,
  17 rename FCB, 19 get current drive, 1A set DTA, 1B get default drive data, 1C get drive data, 1F get default DPB,
  21 read random FCB record, 22 write random FCB record, 23 get FCB file size, 24 set FCB record number,
  25 set interrupt vector, 26 create PSP, 27 read random FCB block, 28 write random FCB block, 29 parse file name,
  2A get date, 2B set date, 2C get time, 2D set time, 2E set verify flag, 2F get DTA, 30 get DOS version,
  31 terminate and stay resident, 32 get DPB, 33 get or set Ctrl-Break checking, 34 get InDOS flag address,
  35 get interrupt vector, 36 get free disk space, 37 get or set switch character, 38 get or set country,
  39 create directory, 3A remove directory, 3B change directory, 3C create file, 3D open file, 3E close file,
  3F read file, 40 write file, 41 delete file, 42 seek in file, 43 get or set file attributes, 44 IOCTL,
  45 duplicate handle, 46 redirect handle, 47 get current directory, 48 allocate memory, 49 free memory,
  4A resize memory, 4B execute program, 4C exit (terminate with return code), 4D get child's return code,
  4E find first file, 4F find next file, 50 set PSP, 51 get PSP, 52 get list of lists, 54 get verify flag,
  55 create child PSP, 56 rename file, 57 get or set file time, 58 get or set allocation strategy,
  59 get extended error, 5A create temporary file, 5B create new file, 5C lock or unlock file region,
  5D internal and sharing functions, 5E network functions, 5F network redirection, 60 canonicalise path, 62 get PSP,
  63 get lead byte table, 65 get extended country data, 66 get or set code page, 67 set handle count, 68 commit file,
  6C extended open or create, 71 long file name functions`);

const VIDEO = table(`00 set video mode, 01 set cursor shape, 02 set cursor position, 03 get cursor position,
  04 read light pen, 05 select display page, 06 scroll up, 07 scroll down, 08 read character and attribute,
  09 write character and attribute, 0A write character, 0B set background or CGA palette, 0C write pixel, 0D read pixel,
  0E teletype output, 0F get video mode, 10 palette and DAC functions, 11 character generator functions,
  12 alternate select, 13 write string, 1A get or set display combination, 1B get video state information,
  1C save or restore video state, 4F VESA functions`);

const KEYBOARD =
  table(`00 wait for key, 01 check for key, 02 get shift state, 03 set repeat rate, 05 put key in buffer,
  10 wait for extended key, 11 check for extended key, 12 get extended shift state`);

const CLOCK = table(
  "00 get tick count, 01 set tick count, 02 get time, 03 set time, 04 get date, 05 set date",
);

const FAMILIES = new Map<number, [string, Map<number, string>?]>([
  [0x10, ["video BIOS", VIDEO]],
  [0x11, ["BIOS equipment list"]],
  [0x12, ["BIOS memory size"]],
  [0x13, ["disk BIOS"]],
  [0x14, ["serial BIOS"]],
  [0x15, ["system BIOS"]],
  [0x16, ["keyboard BIOS", KEYBOARD]],
  [0x17, ["printer BIOS"]],
  [0x1a, ["clock BIOS", CLOCK]],
  [0x20, ["DOS: terminate program"]],
  [0x21, ["DOS", DOS]],
  [0x27, ["DOS: terminate and stay resident"]],
  [0x29, ["DOS: fast character output"]],
  [0x2f, ["DOS multiplex"]],
  [0x31, ["DPMI"]],
  [0x33, ["mouse driver"]],
  ...Array.from({ length: 11 }, (_, index): [number, [string]] => [
    0x34 + index,
    ["floating-point emulation"],
  ]),
  [0x3f, ["overlay manager"]],
  [0x67, ["EMS"]],
]);

/** The DOS functions with a text at DS:DX, and the byte that ends it. */
export function textTerminator(interrupt: number, ah: number): string | undefined {
  if (interrupt !== 0x21) return undefined;
  if (ah === 0x09) return "$";
  return [0x39, 0x3a, 0x3b, 0x3c, 0x3d, 0x41, 0x43, 0x4b, 0x4e, 0x56, 0x5a, 0x5b].includes(ah)
    ? "\0"
    : undefined;
}

/** Such as "DOS 3Dh: open file". Without a known AH, only the family. */
export function nameService(interrupt: number, ah: number | undefined): string | undefined {
  const [family, functions] = FAMILIES.get(interrupt) ?? [];
  if (!functions || ah === undefined) return family;
  return `${family} ${hex(ah, 2)}h: ${functions.get(ah) ?? "unknown function"}`;
}
