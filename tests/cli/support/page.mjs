/** The manual's pages, as the tests read them. */

import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseTOML } from "@cloudflare/workers-utils";
import { ROOT } from "./project.mjs";

/** Pages that a test follows in one folder, in this order. */
export const FROM_THE_QUICK_START = [
  "docs/quick-start.md",
  "README.md",
  "docs/guides/early-event.md",
  "docs/guides/stuck-run.md",
  "docs/guides/no-public-url.md",
  "docs/groups.md",
  "docs/streams.md",
];

/** The same, in a folder that holds a Cloudflare Workflow. */
export const WITH_A_WORKFLOW = ["docs/guides/local-development.md", "docs/guides/testing.md"];

/** Pages that may have no code which the tests do not run. */
export const TESTED_PAGES = globSync(
  [
    "README.md",
    "docs/{README,quick-start,concepts,groups,streams,relays,troubleshooting}.md",
    "docs/{guides,engines}/*.md",
  ],
  { cwd: ROOT },
).sort();

export const read = (path) => readFileSync(join(ROOT, path), "utf8");

/** A page's code blocks as `{ language, file, code }`. `file` is named in the fence. */
export function blocksOf(page) {
  const blocks = read(page).matchAll(/^```(\w+)(?: (\S+))?\n(.*?)^```$/gms);
  return [...blocks].map(([, language, file, code]) => ({ language, file, code }));
}

export const isExample = ({ file }) => file?.startsWith("examples/") ?? false;

export const namesEngines = ({ file, code }) => !file && code.includes("[vars.ORCHESTRATORS]\n");

/**
 * The pages' entries of `ORCHESTRATORS`, each under its page's name and its own, and a value for
 * each secret that they name. A Workflow's needs wrangler, so own-worker.test.mjs runs that one.
 */
export function namedEngines() {
  const entries = TESTED_PAGES.flatMap((page) =>
    blocksOf(page)
      .filter(namesEngines)
      .flatMap(({ code }) => Object.entries(parseTOML(code).vars.ORCHESTRATORS))
      .filter(([, { type }]) => type !== "workflow")
      .map(([name, entry]) => [`${basename(page, ".md")}-${name}`, entry]),
  );
  const secrets = entries
    .flatMap(([, entry]) => Object.entries(entry))
    .filter(([field]) => field.endsWith("Secret"))
    .map(([, name]) => [name, "secret"]);
  return { entries: Object.fromEntries(entries), secrets: Object.fromEntries(secrets) };
}
