import { readFileSync } from "node:fs";

/** The last column of the table in docs/providers.md, which is made from the presets. */
export function evidenceByPreset() {
  const page = readFileSync(new URL("../../../docs/providers.md", import.meta.url), "utf8");
  const [table] = page.split("\n## Presets\n")[1].split("\n## ");
  const rows = table.matchAll(/^\| `(.+?)`.*\| (.*) \|$/gm);
  return new Map(Array.from(rows, ([, name, evidence]) => [name, evidence]));
}
