import { findOpenMsx, parseTclList, startOpenMsx } from "@retro/openmsx-ctl";
import { hasTool, SEEDED, temporaryFolder } from "@retro/test-kit";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { assemble, disassemble } from "../src/index.js";

const PREFIXES = [[], [0xcb], [0xed], [0xdd], [0xfd], [0xdd, 0xcb, 0x7f], [0xfd, 0xcb, 0x80]];
const EVERY_OPCODE = PREFIXES.flatMap((prefix) =>
  Array.from({ length: 256 }, (_, opcode) => Uint8Array.of(...prefix, opcode, 0xf4, 0x12, 0).slice(0, 4)),
);
const one = (digits: string, origin = 0x4000) => disassemble(Buffer.from(digits, "hex"), origin, 1)[0];

it.each([
  ["cd3412", "call 0x1234", "call", false, 0x1234],
  ["dc3412", "call c,0x1234", "call", true, 0x1234],
  ["ff", "rst 0x38", "rst", false, 0x38],
  ["10fe", "djnz 0x4000", "loop", true, 0x4000],
  ["2002", "jr nz,0x4004", "jump", true, 0x4004],
  ["fde9", "jp (iy)", "jump", false, undefined],
  ["c8", "ret z", "return", true, undefined],
  ["ed4d", "reti", "return", false, undefined],
  ["edb0", "ldir", "repeat", true, undefined],
  ["76", "halt", "halt", false, undefined],
  ["edc9", "mulub a,c", "plain", false, undefined],
  ["edf3", "muluw hl,sp", "plain", false, undefined],
  ["dd24", "inc ixh", "plain", false, undefined],
  ["ddcbfec0", "set 0,(ix-0x02),b", "plain", false, undefined],
  ["ddfd", "db 0xdd", "plain", false, undefined],
  ["ddc9", "db 0xdd,0xc9 ; ret", "return", false, undefined],
])("decodes %s as %s", (digits, ...expected) => {
  const { text, flow, conditional, target } = one(digits) ?? {};
  expect([text, flow, conditional, target]).toEqual(expected);
});

it("wraps at 64 KB, names words but not bytes, and leaves out a cut instruction", () => {
  const symbols = { nameAt: (address: number) => (address === 5 ? "five" : undefined), factsOf: () => ({}) };
  const found = disassemble(Buffer.from("18053a05003e05cd05", "hex"), 0xfffe, 9, symbols);
  expect(found.map(({ address, text }) => `${address} ${text}`)).toEqual([
    "65534 jr five",
    "0 ld a,(five)",
    "3 ld a,0x05",
  ]);
});

it("accounts for every byte of any input", () => {
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 64, maxLength: 64 }), (bytes) => {
      const found = disassemble(bytes, 0, 16);
      const joined = Buffer.concat(found.map((instruction) => instruction.bytes));
      expect([found.length, joined]).toEqual([16, Buffer.from(bytes.subarray(0, joined.length))]);
    }),
    SEEDED,
  );
});

it.runIf(hasTool("z80asm", "z80asm"))("writes what z80asm assembles to the same instruction", async () => {
  const beyondZ80asm = /^mulu|i[xy][hl]|\(i[xy].*\),[a-l]$(?<!^ld.*)/;
  let address = 0x4000;
  const wanted = EVERY_OPCODE.flatMap((bytes) => {
    const [instruction] = disassemble(bytes, address, 1);
    if (!instruction || beyondZ80asm.test(instruction.text)) return [];
    // The second encodings of these are longer than the ones that z80asm picks.
    if (bytes[0] === 0xed && /^ld (hl,\(|\(.*\),hl)/.test(instruction.text)) return [];
    address += instruction.bytes.length;
    return [instruction];
  });
  expect(wanted.length).toBeGreaterThan(1200);
  const { code } = await assemble(wanted.map(({ text }) => ` ${text}`).join("\n"), { origin: 0x4000 });
  for (const { address, bytes, text } of wanted) {
    const made = code.subarray(address - 0x4000).subarray(0, bytes.length);
    if (/^(neg|retn|im |bit .,\(i|db 0x[df]d$)/.test(text) && !made.equals(bytes)) {
      expect(disassemble(made, address, 1)[0]?.text).toBe(text);
    } else expect([text, ...made]).toEqual([text, ...bytes]);
  }
});

it.runIf(hasTool("openmsx", "openmsx"))("agrees with openMSX on the length of every opcode", async () => {
  const home = temporaryFolder(onTestFinished);
  const emulator = await startOpenMsx({
    executable: (await findOpenMsx()).executable,
    args: ["-machine", "C-BIOS_MSX2"],
    env: { ...process.env, OPENMSX_HOME: home, TMPDIR: home },
  });
  try {
    // In the interrupt handler, RAM is in place and the CPU is not halted.
    await emulator.command("set power on; debug set_bp 0x38");
    await expect.poll(() => emulator.command("debug breaked")).toBe("1");
    await emulator.write("memory", 0xc000, Buffer.concat(EVERY_OPCODE));
    const rows = parseTclList(
      await emulator.command(
        `set rows {}; for {set i 0} {$i < ${EVERY_OPCODE.length}} {incr i} {lappend rows [debug disasm [expr {0xC000 + 4 * $i}]]}; set rows`,
      ),
    );
    for (const [index, bytes] of EVERY_OPCODE.entries()) {
      const [theirs = "", ...theirBytes] = parseTclList(rows[index] ?? "");
      const [ours] = disassemble(bytes, 0xc000, 1);
      if (!theirs.startsWith("db")) expect(ours?.bytes.length, theirs).toBe(theirBytes.length);
      else if (ours?.flow === "plain" && ours.bytes.length > 1) {
        // openMSX lists these as data, so its CPU is asked how far one step goes.
        await emulator.write("memory", 0xc000, bytes);
        await emulator.command("reg iff 0; reg pc 0xC000; debug step");
        while ((await emulator.command("debug breaked")) !== "1");
        expect(Number(await emulator.command("reg pc")), ours.text).toBe(0xc000 + ours.bytes.length);
      }
    }
  } finally {
    await emulator.close();
  }
});
