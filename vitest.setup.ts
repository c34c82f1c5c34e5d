import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// Servers keep states, tokens and guests' files. A test file gets folders of its own, and never the user's.
const root = mkdtempSync(join(tmpdir(), "retro-state-"));
for (const variable of ["DOSBOX_MCP_STATE_DIR", "DOS_MCP_STATE_DIR", "MSX_AI_STATE_DIR"])
  process.env[variable] = join(root, variable);
afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
