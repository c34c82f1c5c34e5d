import { parseMarkedHex } from "@retro/core";
import type { JsonSchema } from "./json-schema.js";

/** Without leading zeros: `0100` may be meant as hex. */
const DECIMAL = /^[+-]?(?:0|[1-9]\d*)(?:\.\d+)?$/;

/**
 * A value as its schema wants it, where there is only one way to read it: `"3"` for a number, `"false"`
 * for a switch, a choice in another letter case, a list as JSON text. Anything else is left for the
 * schema to refuse.
 */
export function understand(schema: JsonSchema | boolean | undefined, value: unknown): unknown {
  if (typeof schema !== "object") return value;
  const forms = formsOf(schema);
  if (typeof value === "string") {
    const read = readText(forms, value.trim());
    if (read === undefined) return value;
    return typeof read === "object" ? understand(schema, read) : read;
  }
  if (Array.isArray(value)) {
    const { items } = forms.find(({ type }) => type === "array") ?? {};
    return Array.isArray(items) ? value : value.map((item) => understand(items, item));
  }
  if (typeof value !== "object" || value === null) return value;
  const { properties, additionalProperties } = forms.find(({ type }) => type === "object") ?? {};
  const fields = Object.entries(value).map(([name, field]) => [
    name,
    understand(properties?.[name] ?? additionalProperties, field),
  ]);
  return Object.fromEntries(fields);
}

function formsOf(schema: JsonSchema): JsonSchema[] {
  return schema.anyOf?.flatMap(formsOf) ?? [schema];
}

function readText(forms: readonly JsonSchema[], text: string): unknown {
  const choicesOf = (form: JsonSchema): unknown[] => form.enum ?? ("const" in form ? [form.const] : []);
  if (forms.some((form) => form.type === "string" && choicesOf(form).length === 0)) return undefined;
  const takes = (...types: string[]): boolean =>
    forms.some(({ type }) => types.some((each) => each === type));
  const choices = [...forms.flatMap(choicesOf), ...(takes("boolean") ? [true, false] : [])];
  const choice = choices.find((each) => `${each}`.toLowerCase() === text.toLowerCase());
  if (choice !== undefined) return choice;
  if (takes("array", "object") && /^[[{]/.test(text)) return parseJson(text);
  if (!takes("integer", "number")) return undefined;
  return DECIMAL.test(text) ? Number(text) : parseMarkedHex(text);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
