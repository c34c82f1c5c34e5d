import { compileExpression, type Expression, hasCode, parseExpression, RetroError } from "@retro/core";
import { placeOf, REGISTERS, withoutPrimes } from "@retro/z80";
import type { SymbolTable } from "../debug/symbols.js";

/** The byte and the address of a watched access. They are variables of the `reached` procedure. */
const ACCESS_NAMES = ["value", "address"];
/** One word or an indexed address in round brackets, unless they belong to `signed8` or `signed16`. */
const ASSEMBLER_OPERAND = /(?<!\w\s*)\(\s*(i[xy]\s*[+-]\s*[\w$&]+|(?:\$|&h)?[\w.@?]{2,})\s*\)/i;
const LOW_32 = "0xFFFFFFFF";

type Of<Type extends Expression["type"]> = Extract<Expression, { type: Type }>;

/** A condition as a Tcl expression. It is built from the parsed tree, so none of the user's text gets in. */
export function conditionToTcl(source: string, symbols: SymbolTable): string {
  const usualHex = withoutPrimes(source).replace(/(?<!')#(?=[0-9a-f])/gi, "$");
  const symbolsUsed = new Map<number, string>();
  const tree = parseExpression(usualHex, {
    names: new Set([...REGISTERS.keys(), ...ACCESS_NAMES]),
    segmented: false,
    constant(name) {
      const address = symbols.addressOf(name);
      if (address !== undefined) symbolsUsed.set(address, name);
      return address;
    },
  });
  refuseAssemblerBrackets(usualHex);
  refuseSymbolsAsVariables(tree, symbolsUsed);
  return toTcl(tree);
}

function refuse(problem: string): never {
  throw new RetroError("bad-expression", "caller", problem);
}

/** To a Z80 programmer `(hl)` reads memory, while here it would be HL itself. */
function refuseAssemblerBrackets(source: string): void {
  const [, operand] = ASSEMBLER_OPERAND.exec(source) ?? [];
  if (operand !== undefined)
    refuse(
      `Round brackets only group. To read memory at ${operand}, write byte[${operand}] or word[${operand}].`,
    );
}

/** `lives == 0` would compare the variable's address, and never stop. */
function refuseSymbolsAsVariables(test: Expression, symbolsUsed: ReadonlyMap<number, string>): void {
  const isLogic = "operator" in test && ["&&", "||", "!"].includes(test.operator);
  if (isLogic) {
    for (const operand of operandsOf(test)) refuseSymbolsAsVariables(operand, symbolsUsed);
    return;
  }
  const leaves = leavesOf(test);
  if (!leaves.every((leaf) => leaf.type === "number")) return;
  const symbol = leaves.map(({ value }) => symbolsUsed.get(value)).find(Boolean);
  if (symbol)
    refuse(
      `${symbol} is an address, so this test never changes. To read it, write byte[${symbol}] or word[${symbol}].`,
    );
}

function operandsOf(node: Expression): Expression[] {
  if (node.type === "binary") return [node.left, node.right];
  return node.type === "unary" ? [node.operand] : [];
}

function leavesOf(node: Expression): Expression[] {
  const operands = operandsOf(node);
  return operands.length > 0 ? operands.flatMap(leavesOf) : [node];
}

function toTcl(node: Expression): string {
  switch (node.type) {
    case "number":
      return String(node.value);
    case "name":
      return ACCESS_NAMES.includes(node.name) ? `$${node.name}` : register(node.name);
    case "unary":
      return unary(node);
    case "binary":
      return binary(node);
    case "memory":
      return `[${{ 1: "byte", 2: "word", 4: "dword" }[node.size]} [expr {${toTcl(node.offset)}}]]`;
  }
}

function register(name: string): string {
  const { index, bytes, bit } = placeOf(name);
  const whole = `[${bytes === 2 ? "pair" : "register"} ${index}]`;
  return bit === undefined ? whole : `(${whole} >> ${bit} & 1)`;
}

function unary({ operator, operand }: Of<"unary">): string {
  const value = toTcl(operand);
  if (operator === "-" || operator === "!") return `(${operator}${value})`;
  if (operator === "~") return `(~${value} & ${LOW_32})`;
  const sign = 2 ** (Number(operator.slice("signed".length)) - 1);
  return `((${value} + ${sign} & ${2 * sign - 1}) - ${sign})`;
}

function binary(node: Of<"binary">): string {
  const [left, right] = [toTcl(node.left), toTcl(node.right)];
  refuseCertainFailure(node);
  switch (node.operator) {
    // Tcl's own division rounds down, not towards zero.
    case "/":
      return `[quotient [expr {${left}}] [expr {${right}}]]`;
    case "%":
      return `[remainder [expr {${left}}] [expr {${right}}]]`;
    case "<<":
      return `(${left} << [lesser [expr {${right}}] 64] & ${LOW_32})`;
    case "&":
    case "|":
    case "^":
      return `((${left} ${node.operator} ${right}) & ${LOW_32})`;
    default:
      return `(${left} ${node.operator} ${right})`;
  }
}

/** Throws for a division by a constant zero or a shift by a negative constant. */
function refuseCertainFailure(node: Of<"binary">): void {
  const notConstant = (): never => {
    throw new RetroError("not-constant", "caller", "The operand depends on the machine.");
  };
  try {
    compileExpression(
      { ...node, left: { type: "number", value: 1 } },
      { name: notConstant, read: notConstant },
    )();
  } catch (error) {
    if (!hasCode(error, "not-constant")) throw error;
  }
}
