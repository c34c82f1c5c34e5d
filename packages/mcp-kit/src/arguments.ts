import { badArgument } from "@retro/core";
import { type ZodRawShape, z } from "zod";
import { toJsonSchema } from "./json-schema.js";
import { understand } from "./understand.js";

const MAX_COMPLAINTS = 5;
const MAX_QUOTED_LENGTH = 40;

export function parseArguments<Input extends ZodRawShape>(
  tool: string,
  schema: z.ZodObject<Input>,
  given: Readonly<Record<string, unknown>>,
): z.output<z.ZodObject<Input>> {
  refuseUnknown(tool, Object.keys(given), Object.keys(schema.shape));
  // Clients that must fill in every argument send null for those they mean to leave out.
  const present = Object.entries(given).filter(([name, value]) => {
    const field = schema.shape[name];
    return !(value === null && field && z.safeParse(field, undefined).success);
  });
  const values = Object.fromEntries(present);
  const asGiven = schema.safeParse(values);
  if (asGiven.success) return asGiven.data;
  const parsed = schema.safeParse(understand(toJsonSchema(schema, "input"), values), { reportInput: true });
  if (parsed.success) return parsed.data;
  throw badArgument(parsed.error.issues.slice(0, MAX_COMPLAINTS).map(complain).join(" "));
}

export function refuseUnknown(owner: string, given: readonly string[], accepted: readonly string[]): void {
  const unknown = given.filter((name) => !accepted.includes(name));
  if (unknown.length === 0) return;
  const names = unknown.slice(0, MAX_COMPLAINTS).map(quote).join(", ");
  const advice = accepted.length > 0 ? `accepts: ${accepted.join(", ")}` : "takes no arguments";
  throw badArgument(`Unknown argument${unknown.length > 1 ? "s" : ""} ${names}. ${owner} ${advice}.`);
}

/** A caller's value, short enough for a message. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text;
}

function complain(issue: z.core.$ZodIssue): string {
  const name = z.core.toDotPath(issue.path);
  if (issue.input === undefined && issue.code !== "custom") return `${name} is required.`;
  const wanted = expectation(issue);
  if (wanted) return `${name} must be ${wanted}, not ${quote(issue.input)}.`;
  // In a union, the form of the right type knows best what is wrong.
  const [closest] =
    issue.code === "invalid_union" ? issue.errors.flat().filter((each) => !isMismatch(each)) : [];
  if (closest) return complain({ ...closest, path: [...issue.path, ...closest.path] });
  return `${name}: ${issue.message.replace(/\.$/, "")}.`;
}

function isMismatch(issue: z.core.$ZodIssue): boolean {
  return issue.path.length === 0 && expectation(issue) !== undefined && !/^too_/.test(issue.code);
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: "an array",
  boolean: "true or false",
  int: "an integer",
  number: "a number",
  object: "an object",
  record: "an object",
  string: "a string",
  tuple: "an array",
};

/** What would have been accepted, where that can be said in a few words. */
function expectation(issue: z.core.$ZodIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return TYPE_NAMES[issue.expected];
    case "invalid_value":
      return `one of ${issue.values.join(", ")}`;
    case "too_big":
      return bound(issue.inclusive ? "at most" : "less than", issue.maximum, issue.origin);
    case "too_small":
      return bound(issue.inclusive ? "at least" : "more than", issue.minimum, issue.origin);
    case "invalid_union": {
      const forms = issue.errors.flat();
      return forms.every(isMismatch) ? forms.map(expectation).join(" or ") : undefined;
    }
    default:
      return undefined;
  }
}

function bound(relation: string, limit: number | bigint, origin: string): string {
  if (origin !== "string" && origin !== "array") return `${relation} ${limit}`;
  return `${relation} ${limit} ${origin === "string" ? "character" : "item"}${limit === 1 ? "" : "s"} long`;
}
