import { expect, test } from "vitest";
import { FORK } from "./support/emulators.js";
import { launchGuest } from "./support/guests.js";
import { programCopy, useServer } from "./support/server.js";

const client = useServer();
/** From RELAY.COM's start to the baud rate's divisor. */
const DIVISOR_AT = 10;

test.runIf(FORK)("a state that is loaded in the middle of a slow byte leaves the port working", async () => {
  const { call } = client;
  const { at } = await launchGuest(client, "RELAY.COM", {
    program: programCopy("RELAY.COM"),
    backend: "dosbox-x",
  });
  await call("memory_write", { address: at("start", DIVISOR_AT), data_hex: "ff" });
  await call("continue", { until: at("next_byte"), timeout: 20 });
  await call("state_save", { name: "waiting" });
  for (const text of ["a", "b"]) {
    await call("serial_send", { text, timeout: 0 });
    expect(await call("continue", { until: at("reply_site"), timeout: 20 })).toMatchObject({
      address: at("reply_site"),
    });
    await call("state_load", { name: "waiting" });
  }
});
