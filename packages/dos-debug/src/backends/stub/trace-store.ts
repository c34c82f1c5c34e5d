import type { Log, TracePage } from "@retro/debugger";
import { evaluate, isEvaluationError, stopsFor, type Touched } from "../../conditions.js";
import type { CpuState, MachineView } from "../../cpu.js";
import type { Point } from "../backend.js";

const MAX_VALUES = 1_000_000;

/** The logs of a back end that has to stop for each row. */
export class TraceStore implements Log {
  readonly #traces = new Map<number, Omit<TracePage, "total">>();
  #values = 0;

  constructor(readonly maxValues = MAX_VALUES) {}

  /** Adds a row, if the point logs and its condition holds. */
  async record(machine: MachineView, cpu: CpuState, point: Point, access?: Touched): Promise<void> {
    const { id, log } = point;
    if (!log || !(await stopsFor(machine, cpu, [point], access))) return;
    const row: (number | null)[] = [];
    for (const expression of log) {
      const value = await evaluate(machine, cpu, expression, access).catch((error: unknown) => {
        if (isEvaluationError(error)) return null;
        throw error;
      });
      row.push(value);
    }
    const trace = this.#traces.get(id) ?? { rows: [], dropped: 0 };
    this.#traces.set(id, trace);
    // A trace has no gaps: once it has dropped a row, it drops the rest.
    if (trace.dropped > 0 || this.#values + row.length > this.maxValues) trace.dropped++;
    else {
      trace.rows.push(row);
      this.#values += row.length;
    }
  }

  async read(trace: number, offset: number, limit: number): Promise<TracePage> {
    const { rows = [], dropped = 0 } = this.#traces.get(trace) ?? {};
    return { total: rows.length, dropped, rows: rows.slice(offset, offset + limit) };
  }

  async discard(trace: number): Promise<void> {
    for (const row of this.#traces.get(trace)?.rows ?? []) this.#values -= row.length;
    this.#traces.delete(trace);
  }
}
