import { describe } from "vitest";
import { debugContract } from "./contract/index.js";
import { DOS } from "./platforms.js";

describe.runIf(process.env.DOSBOX_X_BIN)("the DOSBox-X fork", () =>
  debugContract({
    platform: DOS,
    launch: (session, program, options) =>
      session.call("launch", { program, backend: "dosbox-x", ...options }),
  }),
);
