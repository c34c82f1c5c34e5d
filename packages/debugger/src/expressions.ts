import { badArgument, type Expression, type RetroError } from "@retro/core";

/** What a watchpoint's condition and log know of the access. `accessed` is the same as `address`. */
export const ACCESS_NAMES = ["value", "address", "accessed"] as const;

/** For one of those names in another kind of point. */
export function onlyInWatchpoints(): RetroError {
  return badArgument(
    'Only a watchpoint knows "value", "address" and "accessed". Set kind to "write" or "read".',
  );
}

/**
 * A symbol that was probably meant as a variable: one in a test that reads nothing of the machine, as in
 * `lives == 0`. `symbolsUsed` has the names of the numbers that the parser put in their places.
 */
export function unreadSymbol(test: Expression, symbolsUsed: ReadonlyMap<number, string>): string | undefined {
  if ("operator" in test && ["&&", "||", "!"].includes(test.operator))
    return operandsOf(test)
      .map((operand) => unreadSymbol(operand, symbolsUsed))
      .find(Boolean);
  const leaves = leavesOf(test);
  if (!leaves.every((leaf) => leaf.type === "number")) return undefined;
  return leaves.map(({ value }) => symbolsUsed.get(value)).find(Boolean);
}

function operandsOf(node: Expression): Expression[] {
  if (node.type === "binary") return [node.left, node.right];
  return node.type === "unary" ? [node.operand] : [];
}

function leavesOf(node: Expression): Expression[] {
  const operands = operandsOf(node);
  return operands.length > 0 ? operands.flatMap(leavesOf) : [node];
}
