import { describe, expect, it } from "vitest";
import { Routines } from "../src/index.js";

/** Code in hex, by its address. */
function routinesOf(parts: Record<number, string>): Routines {
  const memory = Buffer.alloc(0x10100, 0xc9);
  for (const [at, code] of Object.entries(parts)) memory.write(code.replaceAll(" ", ""), Number(at), "hex");
  return new Routines((address, length) => memory.subarray(address, address + length));
}

describe("Routines", () => {
  it("follows a compiler's frame, and arguments that the callee drops", () => {
    const routines = routinesOf({
      // push ix; ld ix,0; add ix,sp; ld hl,-9; add hl,sp; ld sp,hl; push af; inc sp; call 200h; ld sp,ix; pop ix
      256: "dde5 dd210000 dd39 21f7ff 39 f9 f5 33 cd0002 ddf9 dde1 c9",
      // pop hl; inc sp; jp (hl)
      512: "e1 33 e9",
    });
    const { depths, returns, dispatches } = routines.from(0x100);
    expect([0x10d, 0x10f, 0x112, 0x114].map((at) => depths.get(at))).toEqual([11, 12, 11, 2]);
    expect([[...returns], dispatches, routines.from(0x200).drops]).toEqual([[0], false, 1]);
  });

  it("finds the return address from the middle of a routine, through a tail jump", () => {
    expect([...routinesOf({ 256: "c1 c30002", 512: "d1 c9" }).from(0x100).returns]).toEqual([-4]);
  });

  it.each([
    ["e9", true],
    ["c5 c9", true],
    ["e1 e9", false],
    ["18fe", false],
  ])("%s goes on where it cannot be followed: %s", (code, dispatches) =>
    expect(routinesOf({ 256: code }).from(0x100).dispatches).toBe(dispatches),
  );

  it("steps over the data behind a call", () => {
    const routines = routinesOf({
      256: "cd0002 c5c5 cd0003 c5c5c500 c9",
      512: "e3 4e 23 46 23 e3 c9",
      // ex (sp),hl; loop: ld a,(hl); inc hl; or a; jr nz,loop; ex (sp),hl
      768: "e3 7e 23 b7 20fb e3 c9",
    });
    expect([...routines.from(0x100).depths]).toEqual([0x100, 0x105, 0x10c].map((at) => [at, 0]));
  });
});
