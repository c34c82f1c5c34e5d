import { join } from "node:path";
import { type Order, orderStandIn, STAND_IN } from "@retro/fork-replay";
import { temporaryFolder } from "@retro/test-kit";
import { afterAll } from "vitest";

/** A server's variables that make it launch a replay of the fork, and a way to choose the next one. */
export function useStandIn(): { env: Record<string, string>; next(order: Order): void } {
  const file = join(temporaryFolder(afterAll), "order.json");
  return {
    env: { DOSBOX_X_BIN: STAND_IN, FORK_REPLAY_ORDER: file },
    next: (order) => orderStandIn(file, order),
  };
}
