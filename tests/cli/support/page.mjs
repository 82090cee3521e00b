import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./project.mjs";

/**
 * A page's code blocks as `{ language, file, code, shown }`. `file` is named in the fence, and
 * `shown` fits the output that the page gives next, in which `...` stands for anything.
 */
export function blocksOf(page) {
  const text = readFileSync(join(ROOT, page), "utf8");
  const blocks = [...text.matchAll(/^```(\w+)(?: (\S+))?\n(.*?)^```$/gms)].map(
    ([, language, file, code]) => ({ language, file, code }),
  );
  return blocks.flatMap((block, index) => {
    const next = blocks[index + 1];
    const shown = next?.language === "text" ? next.code : undefined;
    return block.language === "text" ? [] : [{ ...block, shown }];
  });
}

export function patternOf(shown) {
  const escaped = shown.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(escaped.replaceAll("\\.\\.\\.", ".*").replace(/\s+/g, "\\s+"), "s");
}

/** Gives a project this checkout as its package. install.test.mjs tests the real installs. */
export function linkPackage({ path }) {
  mkdirSync(path("node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, path("node_modules/hookwait"));
  symlinkSync("../hookwait/dist/cli/main.js", path("node_modules/.bin/hookwait"));
}
