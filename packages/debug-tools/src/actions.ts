import { badArgument } from "@retro/core";
import { defineTool, type Tool, z } from "@retro/mcp-kit";
import type { Shape } from "./host.js";

type Fields = Record<string, unknown>;

export interface ActionToolDefinition extends Pick<Tool, "name" | "title" | "description" | "hints"> {
  actions: Readonly<Record<string, Tool>>;
  /** Arguments that an action which has no use for them lets pass. */
  harmless?: readonly string[];
  /** Default: the fields of all actions. */
  output?: Shape;
  /** Turns an action's result into this tool's. */
  finish?(action: string, result: Fields): Fields | Promise<Fields>;
}

/** Several tools as one, chosen by `action`. It has all their arguments, and refuses those of another action. */
export function actionTool({ actions, harmless = [], output, finish, ...about }: ActionToolDefinition): Tool {
  const tools = Object.values(actions);
  function prepare({ action, ...args }: { action: string }): ReturnType<Tool["prepare"]> {
    const tool = actions[action];
    if (!tool) throw badArgument(`There is no action ${action}.`);
    const given = Object.entries(args);
    const isOwn = ([name]: [string, unknown]): boolean => name in tool.input.shape;
    const unwanted = given.filter((each) => !isOwn(each) && !harmless.includes(each[0]));
    if (unwanted.length > 0)
      throw badArgument(`Action ${action} takes no ${unwanted.map(([name]) => name).join(" or ")}.`);
    return tool.prepare(Object.fromEntries(given.filter(isOwn)));
  }
  return defineTool({
    ...about,
    group: "debug",
    input: { action: z.enum(Object.keys(actions)), ...merge(tools.map((tool) => tool.input.shape)) },
    output: output ?? merge(tools.map((tool) => tool.output?.shape ?? {})),
    waits: tools.some((tool) => tool.waits),
    queue: (args) => prepare(args).queue,
    async run(args, call) {
      const outcome = await prepare(args).run(call);
      if (!("fields" in outcome)) throw new Error("An action cannot return an image.");
      return finish?.(args.action, outcome.fields) ?? outcome.fields;
    },
  });
}

/** All optional. Defaults are shown but not filled in, or every call would have given every argument. */
function merge(shapes: readonly Shape[]): Shape {
  const merged: Shape = {};
  for (const [name, field] of shapes.flatMap((shape) => Object.entries(shape))) {
    merged[name] ??=
      field instanceof z.ZodDefault
        ? z.optional(field.unwrap()).meta({ ...field.meta(), default: field.def.defaultValue })
        : field.optional();
  }
  return merged;
}
