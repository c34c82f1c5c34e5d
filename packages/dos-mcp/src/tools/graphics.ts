import { hasCode, RetroError } from "@retro/core";
import { describeFrame, type Frame, type Machine, renderFrame } from "@retro/dos-machine";
import {
  type Call,
  defineImageTool,
  defineTool,
  destination,
  digestOf,
  OVERWRITES,
  overwrite,
  type Tool,
  z,
} from "@retro/mcp-kit";
import { localPath, type Machines, onMachine, remote, target } from "./shared.js";

const description = {
  name: "dos_capture_graphics",
  title: "Capture graphics",
  description: "A PNG of a CGA, Hercules, EGA or VGA graphics mode. For text modes use dos_capture_screen.",
  group: "screen",
  hints: remote(OVERWRITES),
  input: {
    target,
    raw: z.boolean().default(false).describe("Video memory as data_base64 instead; large"),
    local_path: localPath.describe("Save it to this host file"),
    overwrite,
  },
};

async function capture(machine: Machine, call: Call): Promise<Frame> {
  return machine.target.graphics(call).catch((cause: unknown) => {
    if (!(cause instanceof RetroError && hasCode(cause, "unsupported"))) throw cause;
    throw new RetroError(cause.code, cause.fault, `${cause.message} Call dos_capture_screen.`, { cause });
  });
}

function factsOf(frame: Frame) {
  const { mode, width, height, planes, bytesPerPlane, data } = frame;
  return {
    kind: "graphics",
    ...describeFrame(frame),
    video_mode: mode,
    width,
    height,
    planes,
    bytes_per_plane: bytesPerPlane,
    ...digestOf(data),
  };
}

export function graphicsTools(machines: Machines): Tool[] {
  const picture = defineImageTool({
    ...description,
    run: onMachine(machines, async (machine, { local_path, overwrite }, call) => {
      const file = await destination(local_path, overwrite);
      const frame = await capture(machine, call);
      const { png, width, height } = renderFrame(frame);
      await file?.write(png);
      const facts = {
        ...factsOf(frame),
        image_width: width,
        image_height: height,
        palette: frame.palette ? "read from the adapter" : "assumed: the agent cannot read it",
        local_path: file?.path,
      };
      return { png, facts };
    }),
  });
  const [text, count] = [z.string(), z.int()];
  const raw = defineTool({
    ...description,
    uncut: true,
    output: {
      ...{ kind: text, adapter: text, layout: text, video_mode: count, width: count, height: count },
      ...{ planes: count, bytes_per_plane: count, size: count, crc32: text },
      ...{ palette_hex: text.optional(), data_base64: text.optional(), local_path: text.optional() },
    },
    run: onMachine(machines, async (machine, { local_path, overwrite }, call) => {
      const file = await destination(local_path, overwrite);
      const frame = await capture(machine, call);
      await file?.write(frame.data);
      return {
        ...factsOf(frame),
        palette_hex: frame.palette?.toString("hex"),
        data_base64: local_path === undefined ? frame.data.toString("base64") : undefined,
        local_path: file?.path,
      };
    }),
  });
  // It is listed without an output schema, because a client that finds one drops the image.
  return [
    {
      ...picture,
      canBeUncut: true,
      prepare: (args) => (/^\s*true\s*$/i.test(`${args.raw}`) ? raw : picture).prepare(args),
    },
  ];
}
