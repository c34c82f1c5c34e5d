import { copyManual } from "@retro/mcp-kit";
import { buildOptions } from "../../tsup.base.js";

const pages = [
  "dosbox-mcp",
  "dosbox-files",
  "dosbox-reversing",
  "dosbox-states",
  "dosbox-example",
  "dosbox-expressions",
  "dosbox-moving",
  "dosbox-backends",
  "dosbox-tools",
  "security",
];

export default {
  ...buildOptions("src/cli.ts"),
  onSuccess: () => copyManual({ from: "../../docs", to: "dist/manual", pages }),
};
