/** The Markdown files: their links lead somewhere, and the manual's code is code that tests run. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, globSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import {
  blocksOf,
  FROM_THE_QUICK_START,
  isExample,
  namesEngines,
  read,
  TESTED_PAGES,
  WITH_A_WORKFLOW,
} from "../cli/support/page.mjs";
import { ROOT } from "../cli/support/project.mjs";

const exists = (path) => existsSync(join(ROOT, path));

/** The files that git does not ignore. */
function filesLike(...patterns) {
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...patterns];
  const listed = execFileSync("git", args, { cwd: ROOT, encoding: "utf8" }).split("\0");
  return listed.filter((path) => path && exists(path));
}

const PAGES = filesLike("*.md");
const proseOf = (page) => read(page).replace(/^ *```.*?^ *```$/gms, "");

/** Each relative link as `{ href, path, anchor }`, with `path` from the repository's root. */
function linksOf(page) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: (\S+)/gm)]
    .map(([, inline, defined]) => inline ?? defined)
    .filter((href) => !/^[a-z]+:/.test(href))
    .map((href) => {
      const [file, anchor] = href.split("#");
      return { href, path: file ? join(dirname(page), file) : page, anchor };
    });
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .replace(/\]\([^)]*\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats ? `${slug}-${repeats}` : slug;
  });
}

/** Whether `code` is an unbroken run of the text's lines, at any indentation. */
function isPartOf(code, text) {
  const indents = new Set(text.match(/^ */gm));
  return [...indents].some((indent) =>
    `\n${text}`.includes(`\n${code.replace(/^(?=.)/gm, indent)}`),
  );
}

test("every relative link leads to a file, and to a heading that it has", () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter(({ path, anchor }) => !exists(path) || (anchor && !anchorsOf(path).includes(anchor)))
      .map(({ href }) => `${page}: ${href}`),
  );
  assert.deepEqual(broken, []);
});

test("the contents list every page of the manual", () => {
  const listed = ["docs/README.md", ...linksOf("docs/README.md").map(({ path }) => path)];
  const unlisted = PAGES.filter((page) => page.startsWith("docs/") && !listed.includes(page));
  assert.deepEqual(unlisted, []);
});

test("a block that names an example has its text, and a test names that example", () => {
  const tests = filesLike("tests/*.mjs", "tests/*.py").map(read).join("");
  // Python's tests name an example without its folder.
  const isRun = (file) => tests.includes(file.endsWith(".py") ? basename(file, ".py") : file);
  const isImported = (file) =>
    filesLike("examples/*.ts").some(
      (other) => isRun(other) && read(other).includes(`/${basename(file)}"`),
    );
  for (const page of PAGES) {
    for (const { file, code } of blocksOf(page).filter(isExample)) {
      assert.ok(isPartOf(code, read(file)), `${page} differs from ${file}:\n${code}`);
      assert.ok(isRun(file) || isImported(file), `No test runs ${file}, which ${page} shows`);
    }
  }
});

test("the guides have no code but examples, settings and steps that a test follows", () => {
  const followed = [...FROM_THE_QUICK_START, ...WITH_A_WORKFLOW];
  for (const page of TESTED_PAGES) {
    const blocks = blocksOf(page);
    const fences = read(page).match(/```|~~~/g) ?? [];
    assert.equal(fences.length, 2 * blocks.length, `${page} has an indented or unlabelled block`);
    if (followed.includes(page)) continue;
    const untested = blocks.filter((block) => !isExample(block) && !namesEngines(block));
    assert.deepEqual(untested, [], `No test runs this code of ${page}: ${untested[0]?.code}`);
  }
});

test("every engine's page shows an example", () => {
  const pages = globSync("docs/engines/*.md", { cwd: ROOT });
  assert.notDeepEqual(pages, []);
  assert.deepEqual(
    pages.filter((page) => !blocksOf(page).some(isExample)),
    [],
  );
});
