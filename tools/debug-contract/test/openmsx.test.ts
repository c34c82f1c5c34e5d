import { hasTool } from "@retro/test-kit";
import { describe, expect, test } from "vitest";
import { debugContract } from "./contract/index.js";
import { MSX } from "./platforms.js";

describe.runIf(hasTool(process.env.OPENMSX_BIN ?? "openmsx", "openmsx cbios"))("openMSX", () =>
  debugContract({
    platform: MSX,
    launch: (session, cartridge, options) =>
      session.call("boot", { profile: "cbios", cartridge, stop_on_entry: true, ...options }),
    ownCases(session) {
      test("a profile says how much of a frame is used", async () => {
        await session.jumpTo("each_frame");
        await session.call("frames", { count: 2 });
        await session.call("coverage", { action: "start", sample: true });
        await session.call("frames", { count: 10 });
        const { frame_use } = await session.call("coverage", { action: "stop" });
        expect(frame_use.mean).toBeGreaterThan(0.15);
        expect(frame_use.max).toBeLessThan(0.5);
      });
    },
  }),
);
