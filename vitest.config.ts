import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** The test files of each package that cannot run on Windows, and what they need. */
const POSIX_ONLY: Record<string, { files: string[]; need: string }> = {
  core: { files: ["files", "host"], need: "named pipes, links and file modes" },
  "dos-files": { files: ["drive"], need: "named pipes and symbolic links" },
  "dos-machine": {
    files: ["machine", "registry", "shell", "shell-files", "simulator"],
    need: "the host shell",
  },
  "dos-mcp": { files: ["server", "simulator"], need: "the host shell" },
  "dosbox-mcp": {
    files: ["faults", "fork-*", "reversing"],
    need: "signals, and scripts that run as programs",
  },
  "msx-machine": { files: ["setup/doctor"], need: "scripts that run as programs" },
  "openmsx-ctl": { files: ["find", "windows"], need: "scripts that run as programs" },
  scripts: { files: ["soak"], need: "signals and the host shell" },
};

const skipped = process.platform === "win32" ? POSIX_ONLY[basename(process.cwd())] : undefined;
if (skipped) console.warn(`Skipping ${skipped.files.join(", ")}: they need ${skipped.need}.`);

// Shared by every package. The limits only catch hangs: speed is measured by the benchmarks.
export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: [fileURLToPath(new URL("vitest.setup.ts", import.meta.url))],
    exclude: skipped?.files.map((file) => `test/${file}.test.ts`) ?? [],
    passWithNoTests: skipped !== undefined,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 10 } },
  },
});
