import { ACTS, defineTool, z } from "@retro/mcp-kit";
import { expect, test } from "vitest";
import { actionTool } from "../src/index.js";

const about = { name: "toy", title: "Toy", description: "A toy.", group: "debug", hints: ACTS };
const tool = actionTool({
  ...about,
  actions: {
    walk: defineTool({
      ...about,
      input: { count: z.int().default(1).describe("Paces"), timeout: z.number().default(10) },
      output: { walked: z.int() },
      queue: "legs",
      run: ({ count }) => ({ walked: count }),
    }),
    halt: defineTool({ ...about, input: {}, output: { halted: z.boolean() }, run: () => ({ halted: true }) }),
  },
  harmless: ["timeout"],
});
const run = (args: Record<string, unknown>) =>
  tool.prepare(args).run({ signal: new AbortController().signal, progress() {} });

test("each action keeps its own defaults, queue and result", async () => {
  expect(await run({ action: "walk" })).toEqual({ fields: { walked: 1 } });
  expect(await run({ action: "WALK", count: "3" })).toEqual({ fields: { walked: 3 } });
  expect(await run({ action: "halt", timeout: 1 })).toEqual({ fields: { halted: true } });
  expect(["walk", "halt"].map((action) => tool.prepare({ action }).queue)).toEqual(["legs", undefined]);
  expect(tool.waits).toBe(true);
});

test("another action's argument is refused, even with its default value", () => {
  expect(() => tool.prepare({ action: "halt", count: 1 })).toThrow("Action halt takes no count.");
});

test("the listing shows defaults and descriptions, and requires only the action", () => {
  expect(z.toJSONSchema(tool.input, { io: "input" })).toMatchObject({
    properties: { count: { default: 1, description: "Paces" } },
    required: ["action"],
  });
});
