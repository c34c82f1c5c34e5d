import { DEFAULT_PORT } from "@retro/msx-wire";
import type { RomOptions } from "./rom.js";

/** README.TXT, for TYPE on a 40-column MSX. It never holds the key. */
export function readme(version: string, options: RomOptions): string {
  const { driver = "8251", mode = "resident", port = DEFAULT_PORT, baud = 57600, key } = options;
  const link = { "8251": "19200 baud", "16c550": `${baud} baud`, unapi: `port ${port}` }[driver];
  return `MSXAI ${version}
The MSX agent of Retro MCP

It has run in emulators, and not yet
on a real MSX. Back your disks up.

MSXAI.COM
The agent for MSX-DOS 2 or Nextor.
Start it with one of these:
  MSXAI /DRIVER:8251
  MSXAI /DRIVER:16C550 /57600
  MSXAI /DRIVER:UNAPI /PORT:6603
It stays resident. Leave the file in
place, as file transfers run it again.
  /KEY:text   the host must know it
  /MONITOR    run in the foreground
  /PROBE      test TCP/IP UNAPI
  /UNINSTALL  remove the agent
  /?          list all options

BADINIT.COM
Makes a BaDCaT or another ZiModem
listen, until the power is off:
  BADINIT /PORT:6603 /57600
  MSXAI /DRIVER:16C550 /57600

MSXAI.ROM
The agent as a cartridge: it needs no
DOS, and transfers no files. This copy:
  Mode    ${mode}
  Driver  ${driver.toUpperCase()}, ${link}
  Key     ${key === undefined ? "none" : "set"}

SHA256.SUM
Checksums, for sha256sum -c.

Whoever reaches the agent controls the
MSX and its disks. A key keeps out
those who lack it, but encrypts
nothing. Use a trusted network.
`.replaceAll("\n", "\r\n");
}
