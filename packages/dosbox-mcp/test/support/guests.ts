import { guestProgram, labelsOf } from "@retro/test-kit";
import type { TestClient } from "@retro/test-kit/client";
import { addressesOf } from "./server.js";

/** Launches a guest program, and gives ways to reach its 16-bit variables by their labels. */
export async function launchGuest(client: TestClient, name: string, options: Record<string, unknown> = {}) {
  const entry = await client.call("launch", { program: guestProgram(name), ...options });
  const [at, offsetOf] = [addressesOf(name, entry), labelsOf(name)];
  return {
    entry,
    at,
    offsetOf,
    startAt: (label: string) => client.call("register_write", { values: { ip: offsetOf(label) } }),
    write: (label: string, ...words: number[]) =>
      client.call("memory_write", {
        address: at(label),
        data_hex: Buffer.from(Uint16Array.from(words).buffer).toString("hex"),
      }),
    async read(label: string, count: number): Promise<number[]> {
      const { data_hex } = await client.call("memory_read", { address: at(label), length: count * 2 });
      const bytes = Buffer.from(String(data_hex).replace(/\s/g, ""), "hex");
      return Array.from({ length: count }, (_, index) => bytes.readUInt16LE(index * 2));
    },
  };
}
