import type { RetroError } from "@retro/core";
import { readDecimalOrMarkedHex } from "@retro/core";
import { badApplication } from "./application-types.js";

/** A value in a JSON file that knows its place, so that a refusal can name it. */
export class JsonNode {
  constructor(
    readonly value: unknown,
    readonly file: string,
    readonly path = "$",
  ) {}

  /** A null counts as left out. */
  get present(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get isObject(): boolean {
    return typeof this.value === "object" && this.present && !Array.isArray(this.value);
  }

  refuse(problem: string): RetroError {
    return badApplication(this.file, `at ${this.path}: ${problem.replace(/\.$/, "")}`);
  }

  expected(what: string): RetroError {
    const { value } = this;
    const shown = this.isObject ? "an object" : Array.isArray(value) ? "a list" : JSON.stringify(value);
    return this.refuse(`expected ${what}, found ${shown?.slice(0, 40) ?? "nothing"}`);
  }

  keys(): string[] {
    if (!this.isObject) throw this.expected("an object");
    return Object.keys(Object(this.value));
  }

  allowOnly(known: readonly string[]): void {
    const unknown = this.keys().find((key) => !known.includes(key));
    if (unknown !== undefined)
      throw this.get(unknown).refuse(`unknown key. The keys are ${known.join(", ")}`);
  }

  get(key: string): JsonNode {
    return new JsonNode(Reflect.get(Object(this.value), key), this.file, `${this.path}.${key.slice(0, 40)}`);
  }

  items(max: number): JsonNode[] {
    if (!Array.isArray(this.value)) throw this.expected("a list");
    if (this.value.length > max) throw this.refuse(`has ${this.value.length} items; the limit is ${max}`);
    return this.value.map((item, index) => new JsonNode(item, this.file, `${this.path}[${index}]`));
  }

  text(): string {
    if (typeof this.value !== "string" || this.value.trim() === "") throw this.expected("text");
    return this.value;
  }

  /** One of `choices`, in any letter case. */
  choice<T extends string>(choices: readonly T[]): T {
    const given = typeof this.value === "string" ? this.value.trim().toLowerCase() : undefined;
    const chosen = choices.find((choice) => choice === given);
    if (chosen === undefined) throw this.expected(choices.map((choice) => `"${choice}"`).join(" or "));
    return chosen;
  }

  /** A JSON number, or a string of decimal digits or marked hex. "0100" could be either, and is refused. */
  integer(min: number, max: number): number {
    const text = typeof this.value === "string" ? this.value.trim() : undefined;
    const number = text === undefined || /^0\d+$/.test(text) ? this.value : readDecimalOrMarkedHex(text);
    if (typeof number === "number" && Number.isInteger(number) && number >= min && number <= max)
      return number;
    throw this.expected(`a whole number from ${min} to ${max}, in decimal or as hex such as "0x1F"`);
  }
}
