import type { TestClient } from "@retro/test-kit/client";

export interface Figure {
  name: string;
  value: number;
  unit: string;
  atMost?: number;
  atLeast?: number;
  /** The same figure or range for the system that this one replaces, in the same unit. */
  baseline?: number | `${number}-${number}`;
  /** The same work as bare commands to the emulator, in the same unit. */
  bare?: number;
}

export function median(samples: readonly number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? Number.NaN;
}

/** The median time of `work` in milliseconds. `prepare` runs before each try, untimed. */
export async function medianMs(
  tries: number,
  work: () => Promise<unknown>,
  prepare?: () => Promise<unknown>,
): Promise<number> {
  const samples: number[] = [];
  while (samples.length < tries) {
    await prepare?.();
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

export function printFigures(title: string, figures: readonly Figure[]): void {
  console.log(`\n${title}`);
  for (const { name, value, unit, atMost, atLeast, baseline, bare } of figures) {
    const target =
      atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : "";
    const missed = value > (atMost ?? Infinity) || value < (atLeast ?? -Infinity);
    const show = (amount: number): string => `${amount.toFixed(amount < 10 ? 2 : 0)} ${unit}`;
    const verdict = `${target}${missed ? "  MISSED" : ""}`;
    const beside = [baseline && `reference ${baseline} ${unit}`, bare && `bare ${show(bare)}`].filter(
      Boolean,
    );
    console.log(
      `  ${name.padEnd(52)}${show(value).padEnd(15)}${verdict.padEnd(22)}${beside.join(", ")}`.trimEnd(),
    );
  }
}

/** What a model pays for: the names, descriptions and input schemas. */
export async function toolListSize(client: TestClient, atMost: number): Promise<Figure> {
  const { tools } = await client.mcp.listTools();
  const read = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return { name: "Size of the tool list", value: JSON.stringify(read).length / 1000, unit: "KB", atMost };
}
