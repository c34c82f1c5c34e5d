import { guestProgram } from "@retro/test-kit";
import { expect, test } from "vitest";
import { addressesOf, useServer } from "./support/server.js";

const client = useServer();

test("a watchpoint's condition and log see which byte was touched, and other breakpoints refuse the name", async () => {
  const at = addressesOf("RINGS.COM", await client.call("launch", { program: guestProgram("RINGS.COM") }));
  await expect(client.call("breakpoint_set", { address: at("plot"), log: "accessed" })).rejects.toThrow(
    /Only a watchpoint knows/,
  );
  // Past the BIOS's clearing of the screen.
  await client.call("continue", { until: at("plot") });
  const screen = { address: "A000:0000", kind: "write", length: 64000 };
  const log = ["(accessed - 0xA0000) % 320", "(accessed - 0xA0000) / 320"];
  await client.call("breakpoint_set", { ...screen, condition: "bp == si + 5", log });
  const { id } = await client.call("breakpoint_set", { ...screen, condition: "Accessed == 0xA0000 + 1000" });
  expect(await client.call("continue")).toMatchObject({ ids: [id], registers: { di: "03E9" } });
  expect((await client.call("trace_read")).rows).toEqual([0, 1, 2, 3].map((y) => [y + 5, y]));
});
