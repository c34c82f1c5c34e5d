/** Runs of names at evenly spaced numbers: the first number, the spacing, and the names. */
type Run = readonly [first: number, step: number, names: string];

const BIOS = table([
  [0x0000, 8, "CHKRAM SYNCHR"],
  [0x000c, 4, "RDSLT CHRGTR WRSLT OUTDO CALSLT DCOMPR ENASLT GETYPR"],
  [0x0030, 8, "CALLF KEYINT"],
  [
    0x003b,
    3,
    "INITIO INIFNK DISSCR ENASCR WRTVDP RDVRM WRTVRM SETRD SETWRT FILVRM LDIRMV LDIRVM CHGMOD CHGCLR",
  ],
  [
    0x0066,
    3,
    "NMI CLRSPR INITXT INIT32 INIGRP INIMLT SETTXT SETT32 SETGRP SETMLT CALPAT CALATR GSPSIZ GRPPRT",
  ],
  [0x0090, 3, "GICINI WRTPSG RDPSG STRTMS CHSNS CHGET CHPUT LPTOUT LPTSTT CNVCHR PINLIN INLIN QINLIN BREAKX"],
  [0x00ba, 3, "ISCNTC CKCNTC BEEP CLS POSIT FNKSB ERAFNK DSPFNK TOTEXT GTSTCK GTTRIG GTPAD GTPDL"],
  [0x00e1, 3, "TAPION TAPIN TAPIOF TAPOON TAPOUT TAPOOF STMOTR LFTQ PUTQ"],
  [0x00fc, 3, "RIGHTC LEFTC UPC TUPC DOWNC TDOWNC SCALXY MAPXYC FETCHC STOREC SETATR READC SETC NSETCX"],
  [0x0126, 3, "GTASPC PNTINI SCANR SCANL CHGCAP CHGSND RSLREG WSLREG RDVDP SNSMAT PHYDIO FORMAT ISFLIO"],
  [0x014d, 3, "OUTDLP GETVCP GETVC2 KILBUF CALBAS"],
  // MSX2, then MSX2+ from RDRES and turbo R from CHGCPU.
  [0x015c, 3, "SUBROM EXTROM CHKSLZ CHKNEW EOL BIGFIL NSETRD NSTWRT NRDVRM NWRVRM"],
  [0x017a, 3, "RDRES WRRES CHGCPU GETCPU PCMPLY PCMREC"],
]);

const BDOS = table([
  [
    0x00,
    1,
    "TERM0 CONIN CONOUT AUXIN AUXOUT LSTOUT DIRIO DIRIN INNOE STROUT BUFIN CONST CPMVER DSKRST SELDSK",
  ],
  [0x0f, 1, "FOPEN FCLOSE SFIRST SNEXT FDEL RDSEQ WRSEQ FMAKE FREN LOGIN CURDRV SETDTA ALLOC"],
  [0x21, 1, "RDRND WRRND FSIZE SETRND"],
  [0x26, 1, "WRBLK RDBLK WRZER"],
  [0x2a, 1, "GDATE SDATE GTIME STIME VERIFY RDABS WRABS DPARM"],
  // MSX-DOS 2.
  [0x40, 1, "FFIRST FNEXT FNEW OPEN CREATE CLOSE ENSURE DUP READ WRITE SEEK IOCTL HTEST DELETE RENAME MOVE"],
  [0x50, 1, "ATTR FTIME HDELETE HRENAME HMOVE HATTR HFTIME GETDTA GETVFY GETCD CHDIR PARSE PFILE CHKCHR"],
  [0x5e, 1, "WPATH FLUSH FORK JOIN TERM DEFAB DEFER ERROR EXPLAIN FORMAT RAMD BUFFER ASSIGN GENV SENV"],
  [0x6d, 1, "FENV DSKCHK DOSVER REDIR"],
]);

/** The name of an entry in the main BIOS's jump table, such as CHPUT. The caller checks the slot. */
export function biosEntry(address: number): string | undefined {
  return BIOS.get(address);
}

export function biosAddress(name: string): number | undefined {
  const wanted = name.toUpperCase();
  return [...BIOS].find(([, known]) => known === wanted)?.[0];
}

/** The name of the MSX-DOS function that register C selects, such as _STROUT. */
export function bdosFunction(c: number): string | undefined {
  return BDOS.has(c) ? `_${BDOS.get(c)}` : undefined;
}

function table(runs: readonly Run[]): Map<number, string> {
  return new Map(
    runs.flatMap(([first, step, names]) =>
      names.split(" ").map((name, index): [number, string] => [first + index * step, name]),
    ),
  );
}
