import { expect, test } from "vitest";
import type { Session } from "./session.js";

export function languageCases(session: Session): void {
  const { registers, pointerAddress, stackTop, ten } = session.platform;
  const { pc, counter, pointer } = registers;

  test("a symbol is found in any case and without a compiler's underscore, or similar ones are named", async () => {
    const entry = await session.addressOf("_main");
    for (const name of ["main", "MAIN", " _Main "]) expect(await session.addressOf(name), name).toBe(entry);
    await expect(session.addressOf("mesage")).rejects.toThrow(/Did you mean message.*\(unknown-symbol\)/);
    await expect(session.breakAt("no_such_thing")).rejects.toThrow("(unknown-symbol)");
  });

  test("a marked offset is the same everywhere, and what a result prints is valid as input", async () => {
    const start = await session.bytesAt("main", 24);
    for (const [offset, bytes] of Object.entries({ "0x10": 16, "10h": 16, "10": ten }))
      expect(await session.bytesAt(`main+${offset}`, 4), offset).toBe(start.slice(2 * bytes, 2 * bytes + 8));
    await session.breakAt("buffer+0x1A");
    await session.breakAt("message+9");
    for (const { address, symbol = address } of await session.breakpoints())
      expect([await session.addressOf(symbol), await session.addressOf(address)]).toEqual([address, address]);
  });

  test("registers work in addresses", async () => {
    await session.call("register_write", { values: { [pointer]: session.offsetOf("message") } });
    expect(await session.bytesAt(`${pointerAddress}+6`, 4)).toBe(Buffer.from("text").toString("hex"));
  });

  test("expressions have the same values", async () => {
    const values = {
      [`${counter} * 2 + 1`]: 11,
      [`${stackTop} == after_sum && ${pc} == sum`]: 1,
      "byte[secret]": 0xef,
      "signed8(byte[secret])": -17,
      "word[message] >> 8 == 'r'": 1,
      [`${counter} & 4 == 4`]: 1,
      [`-7 / (${counter} - 3)`]: -3,
      [`-7 % (${counter} - 3)`]: -1,
      [`~${counter} == 0xFFFFFFFA`]: 1,
      "10 + 10h + 0x10 + $10 + &H10": 74,
      [`1 / (${counter} - 5)`]: null,
    };
    const id = await session.breakAt("sum", { condition: `${counter} == 5`, log: Object.keys(values) });
    await session.runTo("after_sum");
    expect((await session.call("trace_read", { id })).rows).toEqual([Object.values(values)]);
  });

  test("a faulty condition is refused when it is set, and so is a variable that is not read", async () => {
    const causes = {
      "counter == 0": "byte[counter]",
      [`${counter} == 1 && !(secret & 1)`]: "byte[secret]",
      [`${counter} = 1`]: "compare with ==",
      "nonsense > 1": "nonsense",
    };
    for (const [condition, cause] of Object.entries(causes))
      await expect(session.breakAt("sum", { condition }), condition).rejects.toThrow(cause);
    expect(await session.breakpoints()).toEqual([]);
  });
}
