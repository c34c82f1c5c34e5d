import { z } from "zod";

export const VERSION = 1;

const digest = z.object({ size: z.uint32(), crc: z.uint32() });
export const anyVersion = z.object({ version: z.number() });
export const journalFile = z.object({
  version: z.literal(VERSION),
  msxPath: z.string(),
  checkpoint: z.object({
    id: z.string().regex(/^[0-9a-f]{32}$/),
    encoding: z.enum(["raw", "packbits"]),
    wire: digest,
    final: digest,
    durable: digest,
    overwrite: z.boolean(),
    stage: z.enum(["opening", "moving", "closing"]),
  }),
});
