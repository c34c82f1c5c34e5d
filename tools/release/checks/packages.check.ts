import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { filterProblems } from "@arethetypeswrong/core/problems";
import { publint } from "publint";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { tarballOf } from "../src/pack.js";
import { PACKAGES, ROOT, readManifest } from "../src/workspace.js";
import { installedPackage, projectOf, RELEASE } from "./support/projects.js";

/** A command under the GPL, with no API and so no types. */
const EMULATOR = "dosbox-embedded";
const PERMISSIVE = ["MIT", "ISC", "BSD-2-Clause", "BSD-3-Clause", "Apache-2.0", "0BSD", "BlueOak-1.0.0"];
const Lockfile = z.object({ packages: z.record(z.string(), z.object({ license: z.string().optional() })) });

describe.each(PACKAGES)("%s", (name) => {
  const tarball = new Uint8Array(readFileSync(tarballOf(RELEASE, name)));
  const read = (file: string): string => readFileSync(join(installedPackage(name), file), "utf8");

  test("publint has nothing to say", async () => {
    const { messages } = await publint({ pack: { tarball: tarball.buffer }, level: "warning" });
    expect(messages).toEqual([]);
  });

  // The resolutions of attw's esm-only profile.
  test.skipIf(name === EMULATOR)("attw finds its types right", async () => {
    const analysis = await checkPackage(createPackageFromTarballData(tarball));
    if (!analysis.types) throw new Error("The package has no types.");
    for (const resolutionKind of ["node16-esm", "bundler"] as const) {
      expect(filterProblems(analysis, { resolutionKind })).toEqual([]);
    }
  });

  test("it has its README and its licence, and no sources or tests", () => {
    expect(read("README.md")).toMatch(new RegExp(`^# @retro/${name}\n`));
    const { license } = readManifest(installedPackage(name));
    if (name === EMULATOR) {
      expect(license).toBe("GPL-2.0-only");
      expect(read("LICENSE")).toMatch(/GNU GENERAL PUBLIC LICENSE\s+Version 2/);
    } else {
      expect(license).toBe("MIT");
      expect(read("LICENSE")).toBe(readFileSync(join(ROOT, "LICENSE"), "utf8"));
    }
    expect(readdirSync(installedPackage(name)).filter((file) => /^(src|test)$/.test(file))).toEqual([]);
  });

  test("all that comes with it has a permissive licence, except DOSBox", () => {
    const lockfile = readFileSync(join(projectOf(name), "package-lock.json"), "utf8");
    const others = Object.entries(Lockfile.parse(JSON.parse(lockfile)).packages).filter(
      ([path, { license = "" }]) =>
        path !== "" && !PERMISSIVE.includes(license) && !/\/(emulators|dosbox-embedded)$/.test(path),
    );
    expect(others).toEqual([]);
  });
});

test("the code that mcp-kit bundles travels with its licences", () => {
  const notices = readFileSync(join(installedPackage("mcp-kit"), "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
  expect(notices).toMatch(/^@modelcontextprotocol\/sdk$.*^zod$/ms);
});
