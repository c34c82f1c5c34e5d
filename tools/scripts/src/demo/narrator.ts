import type { TestClient } from "@retro/test-kit/client";
import { z } from "zod";

const Shown = z.looseObject({
  state: z.string().optional(),
  reason: z.string().optional(),
  address: z.string().optional(),
  registers: z.record(z.string(), z.string()).optional(),
  next: z
    .array(z.object({ address: z.string(), text: z.string(), service: z.string().optional() }))
    .optional(),
  text: z.array(z.string()).optional(),
});

/** Makes tool calls, and prints each with the gist of its result. */
export class Narrator {
  constructor(private readonly client: TestClient) {}

  async call(why: string, tool: string, args: Record<string, unknown> = {}): Promise<z.infer<typeof Shown>> {
    announce(why, tool, args);
    const result = Shown.parse(await this.client.call(tool, args));
    const { registers, next, text, ...rest } = result;
    const facts = Object.entries(rest).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    const lines = [
      facts.join(" "),
      Object.entries(registers ?? {})
        .map(([name, value]) => `${name.toUpperCase()}=${value}`)
        .join(" "),
      ...(next ?? [])
        .slice(0, 2)
        .map(
          ({ address, text, service }) =>
            `${address}  ${text}${service ? `  ; ${JSON.stringify(service).slice(1, -1)}` : ""}`,
        ),
      ...(text ?? []).filter(Boolean).map((row) => `| ${row}`),
    ];
    for (const line of lines.filter(Boolean)) console.log(`    ${line}`);
    return result;
  }

  async picture(why: string, tool: string, path: string): Promise<void> {
    announce(why, tool, { path });
    const { facts } = await this.client.image(tool, { path, overwrite: true });
    console.log(`    Saved ${facts.width}x${facts.height} pixels to ${path}`);
  }
}

function announce(why: string, tool: string, args: Record<string, unknown>): void {
  console.log(`\n${why}\n  > ${tool} ${JSON.stringify(args)}`);
}
