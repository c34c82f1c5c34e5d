import { compileExpression, type Expression, hasCode, parseExpression, RetroError } from "@retro/core";
import {
  ACCESS_NAMES,
  type Compiled,
  onlyInWatchpoints,
  type PointKind,
  unreadSymbol,
} from "@retro/debugger";
import { placeOf, REGISTERS, withoutPrimes } from "@retro/z80";
import type { SymbolTable } from "../debug/symbols.js";

/** One word or an indexed address in round brackets, unless they belong to `signed8` or `signed16`. */
const ASSEMBLER_OPERAND = /(?<!\w\s*)\(\s*(i[xy]\s*[+-]\s*[\w$&]+|(?:\$|&h)?[\w.@?]{2,})\s*\)/i;
const LOW_32 = "0xFFFFFFFF";

type Of<Type extends Expression["type"]> = Extract<Expression, { type: Type }>;

/** An expression in Tcl. It is built from the parsed tree, so none of the user's text gets in. */
export function compileToTcl(source: string, kind: PointKind, symbols: SymbolTable): Compiled {
  const usualHex = withoutPrimes(source).replace(/(?<!')#(?=[0-9a-f])/gi, "$");
  const symbolsUsed = new Map<number, string>();
  const tree = parseExpression(usualHex, {
    names: new Set([...REGISTERS.keys(), ...(kind === "execute" ? [] : ACCESS_NAMES)]),
    segmented: false,
    constant(name) {
      const address = symbols.addressOf(name);
      if (address !== undefined) symbolsUsed.set(address, name);
      else if (ACCESS_NAMES.some((each) => each === name.toLowerCase())) throw onlyInWatchpoints();
      return address;
    },
  });
  refuseAssemblerBrackets(usualHex);
  return { code: toTcl(tree), unread: unreadSymbol(tree, symbolsUsed) };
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

function toTcl(node: Expression): string {
  switch (node.type) {
    case "number":
      return String(node.value);
    case "name":
      // The byte and the address of a watched access are variables of the `reached` procedure.
      if (REGISTERS.has(node.name)) return register(node.name);
      return node.name === "value" ? "$value" : "$address";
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
