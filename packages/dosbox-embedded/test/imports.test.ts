import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

function importsOf(file: string): string[] {
  const specifiers = readFileSync(join(SOURCE, file), "utf8").matchAll(/"(\.\.?\/[^"]+)\.js"/g);
  return [...specifiers].map(([, specifier]) => join(dirname(file), `${specifier}.ts`));
}

test("no imports go round in a circle, not even those of types", () => {
  const circles: string[] = [];
  const seen = new Set<string>();
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (seen.has(file)) return;
    seen.add(file);
    for (const next of importsOf(file)) visit(next, [...path, file]);
  };
  for (const file of readdirSync(SOURCE, { recursive: true, encoding: "utf8" }))
    if (file.endsWith(".ts")) visit(file, []);
  expect(importsOf("worker.ts")).toContain(join("machine", "machine.ts"));
  expect(circles).toEqual([]);
});
