import { describe, expect, it } from "vitest";
import { hasOpenMsx } from "./setup/bench.js";
import { bootChores } from "./setup/chores.js";

describe.runIf(hasOpenMsx)("starting up in openMSX", () => {
  it("a held machine stays paused when it is switched on", async () => {
    const { link, machine } = await bootChores();
    await link.emulator.command("set power off");
    const switches = await machine.frozen(async () => {
      await link.call("restart");
      return link.emulator.command("list [expr {!!$power}] [expr {!!$pause}]");
    });
    expect(switches).toBe("1 1");
  });
});
