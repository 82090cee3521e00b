/** Does what pages of the manual say, as their reader would. */

import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, symlinkSync } from "node:fs";
import { eventually, freePort } from "../../e2e/support/index.mjs";
import { blocksOf, isExample, namesEngines, read } from "./page.mjs";
import { ROOT, succeeds } from "./project.mjs";

const INSTALL = "npm init -y\nnpm install ./hookwait-*.tgz\n";
const DEV = "npx hookwait dev";
const KEEPS_RUNNING = /^npx hookwait (dev$|listen )| &$/;
const ONLY_READS = /^(curl http\S+|npx hookwait waiters)$/;
const WAITER_PLACEHOLDER = /waitpoint_\.\.\./g;

/**
 * Saves each block whose fence names a file, runs each `sh` block, and expects each `text` block as
 * output, with `...` for anything. The install and the ports are replaced, and `npx` is left out,
 * since it does not pass on signals. Gives the dev server, its Worker's URL and the reader's shell.
 */
export async function follow(project, pages) {
  const [port, appPort] = [await freePort(), await freePort()];
  let [dev, shop] = [];
  const here = (text) =>
    text
      .replaceAll("http://127.0.0.1:8787", `http://127.0.0.1:${port}`)
      .replaceAll("http://127.0.0.1:8788", shop)
      .replaceAll("http://localhost:3000", `http://127.0.0.1:${appPort}`);

  // Each block has a new shell, so what the reader's terminal keeps is repeated.
  let exported = "";
  const start = (script) => {
    const direct = script.replaceAll("npx hookwait", "node_modules/.bin/hookwait");
    return project.launch(["sh", "-ec", exported + here(direct)]);
  };
  const shell = (script) => succeeds(start(script).finished);
  linkPackage(project);

  for (const page of pages) {
    let [transcript, printed, lastLine] = ["", "", ""];
    const jobs = [];
    const jobsOutput = () => jobs.map(({ output }) => output.stdout + output.stderr).join("");

    async function run(code) {
      const lines = withWaiterIds(code, jobsOutput() + transcript)
        .replace(INSTALL, "")
        .trim()
        .split("\n");
      lastLine = lines.at(-1);
      const job = KEEPS_RUNNING.test(lastLine) && lines.pop();
      printed = await shell(lines.join("\n"));
      transcript += printed;
      exported += code.match(/^(export|set -a;) .*\n/gm)?.join("") ?? "";
      if (job === DEV) {
        dev ??= start(`exec ${DEV} --port ${port}`);
        await dev.prints(/Ctrl-C/);
        shop = /Your Worker \S+ is running at (\S+)/.exec(dev.output.stdout)?.[1];
        printed = dev.output.stdout;
      } else if (job) {
        jobs.push(start(`exec ${job.replace(/ &$/, "")}`));
      }
    }

    async function expect(shown) {
      const pattern = patternOf(here(shown));
      // A reader is slower than a test, which may have to look again.
      await eventually(async () => {
        if (pattern.test(printed + jobsOutput())) return true;
        if (ONLY_READS.test(lastLine)) printed = await shell(lastLine);
      }).catch(() =>
        assert.match(
          printed + jobsOutput(),
          pattern,
          `${page} shows:\n${shown}\nbut got:\n${printed}${jobsOutput()}`,
        ),
      );
    }

    for (const block of blocksOf(page)) {
      const { language, file, code } = block;
      if (isExample(block) || namesEngines(block) || isForCheckout(code)) continue;
      if (file) appendFileSync(project.path(file), code);
      else if (language === "sh") await run(code);
      else if (language === "text") await expect(code);
      else assert.fail(`${page} has a ${language} block that names no file`);
    }
  }
  return { dev, shop, shell };
}

/** Whether the code only calls this repository's own scripts, which a test cannot run inside itself. */
function isForCheckout(code) {
  const names = ["pack", ...Object.keys(JSON.parse(read("package.json")).scripts)];
  const lines = code.trim().split("\n");
  return lines.every((line) => names.includes(/^npm (\w+) +#/.exec(line)?.[1]));
}

/** Puts the waiters' ids that were printed last in place of `waitpoint_...`. */
function withWaiterIds(code, output) {
  const ids = [...new Set(output.match(/waitpoint_[\w-]+/g))];
  const latest = ids.slice(-code.match(WAITER_PLACEHOLDER)?.length);
  return code.replace(WAITER_PLACEHOLDER, () => latest.shift());
}

function patternOf(shown) {
  const escaped = shown.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(escaped.replaceAll("\\.\\.\\.", ".*").replace(/\s+/g, "\\s+"), "s");
}

/** Gives a project this checkout as its package. install.test.mjs tests the real installs. */
function linkPackage({ path }) {
  mkdirSync(path("node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, path("node_modules/hookwait"));
  symlinkSync("../hookwait/dist/cli/main.js", path("node_modules/.bin/hookwait"));
}
