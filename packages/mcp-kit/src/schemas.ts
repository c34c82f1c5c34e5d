import { z } from "zod";

/** In seconds. */
export const timeout = z.number().min(0).max(3600).default(10);
export const milliseconds = (seconds: number): number => seconds * 1000;

export const path = z.string().min(1);
/** Goes with every argument that names a host file to write. See `destination`. */
export const overwrite = z.boolean().optional();
export const oneOrMore = z.union([z.string(), z.array(z.string()).max(1000)]);

/** For nested results: their fields are in the manual, and not paid for in every listing. */
export const object: z.ZodType<object> = z.looseObject({});
