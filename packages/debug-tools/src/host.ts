import type { Debugger, Model } from "@retro/debugger";
import type { z } from "@retro/mcp-kit";

export type Shape = Record<string, z.ZodType>;

/** What a server tells every debugging tool. Defining a tool calls nothing of it. */
export interface Host<M extends Model> {
  /** Goes before each tool's name. */
  prefix: string;
  /** The queue of the calls that use the machine. */
  queue: string;
  /** Where relative host paths start. Default: the working folder. */
  folder?: string | undefined;
  /** `placeFields`, and this platform's own. */
  place: Shape;
  /** `stopFields`, and this platform's own. */
  stopReport: Shape;
  use<T>(work: (machine: Debugger<M>) => Promise<T>): Promise<T>;
  /** `use` for a call that overtakes those in the queue. */
  interject<T>(work: (machine: Debugger<M>) => Promise<T>): Promise<T>;
}

/** Arguments that only one platform has. Parsing a call's arguments with it picks them out. */
export type OwnArguments<T> = z.ZodType<T> & { shape: Shape };

export function naming(
  { prefix, queue }: { prefix: string; queue: string },
  name: string,
  title: string,
): { name: string; title: string; group: string; queue: string } {
  return { name: prefix + name, title, group: "debug", queue };
}
