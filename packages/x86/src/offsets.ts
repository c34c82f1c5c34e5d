import type { Evaluator, Expression } from "@retro/core";
import type { CpuView } from "./conditions.js";
import { FIELDS } from "./registers.js";

// Names that no user can write, for what depends on the mode that the CPU is in when a condition is tested.
const CODE_MASK = "code mask";
const STACK_MASK = "stack mask";
export const WIDTH_NAMES = { code: CODE_MASK, stack: STACK_MASK };
const POINTER_MASKS = new Map([
  ["ip", CODE_MASK],
  ["sp", STACK_MASK],
]);

export function widthEvaluators(cpu: CpuView): Map<string, Evaluator> {
  return new Map([
    [CODE_MASK, () => 2 ** cpu.codeBits() - 1],
    [STACK_MASK, () => 2 ** (cpu.stackBits?.() ?? cpu.codeBits()) - 1],
  ]);
}

/** As on the CPU, BP-2 wraps round in 16-bit code and ESI does not. IP and SP are as wide as the code and the stack. */
export function sizeOffsets(node: Expression, inOffset = false): Expression {
  switch (node.type) {
    case "number":
      return node;
    case "name": {
      const mask = inOffset && POINTER_MASKS.get(node.name);
      return mask ? masked({ type: "name", name: `e${node.name}` }, mask) : node;
    }
    case "unary":
      return { ...node, operand: sizeOffsets(node.operand, inOffset) };
    case "binary":
      return { ...node, left: sizeOffsets(node.left, inOffset), right: sizeOffsets(node.right, inOffset) };
    case "memory": {
      if (!node.segment) return { ...node, offset: sizeOffsets(node.offset) };
      const terms = termsOf(node.offset);
      const offset = sizeOffsets(node.offset, true);
      const mask = terms.some((term) => term.type === "name" && term.name === "sp") ? STACK_MASK : CODE_MASK;
      return {
        ...node,
        segment: sizeOffsets(node.segment),
        offset: terms.some(isWide) ? offset : masked(offset, mask),
      };
    }
  }
}

function masked(left: Expression, mask: string): Expression {
  return { type: "binary", operator: "&", left, right: { type: "name", name: mask } };
}

function termsOf(node: Expression): Expression[] {
  if (node.type === "unary") return termsOf(node.operand);
  return node.type === "binary" ? [...termsOf(node.left), ...termsOf(node.right)] : [node];
}

function isWide(term: Expression): boolean {
  if (term.type === "name") return FIELDS.get(term.name)?.bits === 32;
  return term.type === "number" ? term.value > 0xffff : term.type === "memory" && term.size === 4;
}
