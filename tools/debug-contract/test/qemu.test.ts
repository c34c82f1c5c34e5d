import { spawnOwned } from "@retro/core";
import { freePort, guestProgram, hasTool } from "@retro/test-kit";
import { describe, expect, onTestFinished } from "vitest";
import { debugContract } from "./contract/index.js";
import { DOS } from "./platforms.js";

/** Where the boot sector starts a COM file. */
const SEGMENT = "1234";

describe.runIf(hasTool("qemu-system-i386", "qemu-system-x86"))("QEMU", () =>
  debugContract({
    platform: DOS,
    async attach(session, { program, symbols }) {
      const port = await freePort();
      const drive = `file=${guestProgram("BOOT.IMG")},format=raw,snapshot=on`;
      const flags = `-S -display none -nic none -m 16 -gdb tcp:127.0.0.1:${port} -drive`.split(" ");
      const qemu = await spawnOwned("qemu-system-i386", [...flags, drive]);
      onTestFinished(async () => {
        await session.call("quit").finally(() => qemu.kill());
      });
      await expect.poll(() => session.call("attach", { port })).toMatchObject({ state: "stopped" });
      await session.call("continue", { until: `${SEGMENT}:0100`, timeout: 40 });
      await session.call("memory_write", { address: `${SEGMENT}:0100`, path: program });
      await session.call("symbols_load", { path: symbols, base: `${SEGMENT}:0000` });
    },
  }),
);
