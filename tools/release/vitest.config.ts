import { defineConfig } from "vitest/config";

// Run by src/check.ts, which makes the installs. The limits only catch hangs.
export default defineConfig({
  test: {
    include: ["checks/**/*.check.ts"],
    setupFiles: ["checks/support/environment.ts", "../../vitest.setup.ts"],
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
  },
});
