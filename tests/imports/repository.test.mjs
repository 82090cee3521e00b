// Holds the repository to the rules of its layout.

import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { violations } from "./support/rules.mjs";

const ROOT = join(import.meta.dirname, "../..");

for (const folder of ["src", "client", "dashboard"]) {
  test(`imports go one way in ${folder}`, () => {
    const paths = globSync(`${folder}/**/*.{rs,ts,tsx,mjs}`, { cwd: ROOT }).sort();
    assert.notDeepEqual(paths, []);
    const files = paths.map((path) => [path, readFileSync(join(ROOT, path), "utf8")]);
    const found = violations(Object.fromEntries(files));
    assert.ok(found.length === 0, found.join("\n"));
  });
}
