import { REGISTER_FILE_BYTES, Registers } from "@retro/z80";
import { describe, expect, it } from "vitest";
import { CallChains } from "../src/debug/call-chain.js";
import { MemoryImage } from "../src/debug/memory-image.js";
import { SymbolTable } from "../src/debug/symbols.js";
import { machineWith, megaRom } from "./machines.js";

const SP = 0xe000;

/** Code in hex, by `bank:address`, in a cartridge that has banks 0 to 3 selected. C000h is RAM. */
function chainsIn(code: Record<string, string>, stack: number[]): CallChains {
  const [rom, ram] = [Buffer.alloc(0x20000, 0xff), Buffer.alloc(0x20000)];
  for (const [place, text] of Object.entries(code)) {
    const [bank = 0, at = 0] = place.split(":").map((digits) => Number.parseInt(digits, 16));
    const [memory, offset] = at >= 0xc000 ? [ram, at - 0xc000] : [rom, bank * 0x2000 + (at % 0x2000)];
    memory.write(text.replaceAll(" ", ""), offset, "hex");
  }
  for (const [index, word] of stack.entries()) ram.writeUInt16LE(word, SP - 0xc000 + 2 * index);
  const devices = new Map(Object.entries({ "device 1": rom, "device 3": ram }));
  return new CallChains(new MemoryImage(machineWith(megaRom(0x2000)), new Map(), devices), new SymbolTable());
}

function unwind(code: Record<string, string>, stack: number[], values: Record<string, number>): string {
  const registers = new Registers(Buffer.alloc(REGISTER_FILE_BYTES)).with({ sp: SP, ...values });
  return chainsIn(code, stack)
    .unwind(registers)
    .slice(1)
    .map(
      ({ address, link }) =>
        `${link?.kind} ${address.segment}:${address.at.toString(16)}${link?.checked ? "" : "?"}`,
    )
    .join(", ");
}

describe("the call chain", () => {
  it("passes over an earlier call of the same routine, and follows a tail jump", () => {
    // Two calls; jp 4200h; push af, nop, pop af, ret
    const code = { "0:4000": "cd0041 cd0041 18fe", "0:4100": "c30042", "0:4200": "f5 00 f1 c9" };
    expect(unwind(code, [0x4003, 0x4006], { pc: 0x4201 })).toBe("call 0:4006");
  });

  it("finds a caller whose bank is no longer selected", () => {
    expect(unwind({ "7:8000": "cd0041 18fe", "0:4100": "c9" }, [0x8003], { pc: 0x4100 })).toBe("call 7:8003");
  });

  it("takes the bank that the callee has saved, and guesses if it has saved none", () => {
    // push af; ld (7000h),a; pop af; ret
    const code = { "5:8000": "cd0041 18fe", "6:8000": "cd0041 18fe", "0:4100": "f5 320070 f1 c9" };
    expect(unwind(code, [0x0600, 0x8003], { pc: 0x4104 })).toBe("call 6:8003");
    expect(unwind(code, [0x0900, 0x8003], { pc: 0x4104 })).toBe("call 5:8003?");
  });

  it("knows a far address behind a call, a pushed return address, and one that is in a register", () => {
    const far = { "0:4000": "cd0041 0080 18fe", "0:4100": "e3 4e 23 46 23 e3 c5 c9", "2:8000": "c9" };
    expect(unwind(far, [0x4005], { pc: 0x8000 })).toBe("indirect 0:4005");
    expect(unwind(far, [0x4003], { pc: 0x4100 })).toBe("call 0:4005");
    expect(unwind({ "0:4000": "d5 e9 18fe", "2:8000": "c9" }, [0x4002], { pc: 0x8000 })).toBe("jump 0:4002");
    const leaving = { "0:4000": "cd0041 18fe", "0:4100": "f5 cd0042 c9", "0:4200": "e1 f1 e9" };
    expect(unwind(leaving, [0, 0x4003], { pc: 0x4201, hl: 0x4104 })).toBe("call 0:4104, call 0:4003");
  });

  it("finds the bank of interrupted code, which an IM 2 handler has switched away", () => {
    // push af; ld (7000h),a; call 8000h; pop af; ret
    const code = {
      "0:c0ff": "0041",
      "0:4100": "f5 320070 cd0080 f1 c9",
      "2:8000": "c9",
      "5:8010": "00 00 c9",
      "0:4000": "cd1080 18fe",
    };
    expect(unwind(code, [0x4107, 0x0500, 0x8011, 0x4003], { pc: 0x8000, im: 2, i: 0xc0 })).toBe(
      "call 0:4107, interrupt 5:8011, call 0:4003",
    );
  });

  it("gives a sample its routine from a few bytes of stack", () => {
    const chains = chainsIn({ "0:4000": "cd1080 18fe", "5:8010": "c5 00 c1 c9" }, []);
    const pc = { space: "memory", at: 0x8011, slot: { primary: 1 }, segment: 5 } as const;
    expect(chains.routineOf(pc, Buffer.from("00000340", "hex"))).toMatchObject({ at: 0x8010, segment: 5 });
  });
});
