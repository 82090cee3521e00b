// The package as a user gets it: outside the checkout, from a tarball and from a git URL.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { freePort } from "../e2e/support/index.mjs";
import { json, newProject, ROOT, succeeds } from "./support/project.mjs";

const NPM_INSTALL = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"];
const INSTALLED_CLI = ["node_modules/.bin/hookwait"];
const OFFLINE = { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };

/** Each of Rust's programs is hidden behind one that fails. */
function pathWithoutRust(t) {
  const stubs = newProject(t);
  for (const name of ["cargo", "rustc", "rustup"]) symlinkSync("/usr/bin/false", stubs.path(name));
  return stubs.directory + delimiter + process.env.PATH;
}

async function install(t, spec, env) {
  const project = newProject(t, { cli: INSTALLED_CLI, env: { ...OFFLINE, ...env } });
  project.write("package.json", '{ "private": true, "type": "module" }');
  project.exec = (...command) => project.launch(command).finished;
  await succeeds(project.exec(...NPM_INSTALL, spec));
  return project;
}

async function runsCheckout(project) {
  const dev = project.start(["dev", "--port", String(await freePort())]);
  await dev.prints(/hookwait is running/);
  const example = "node_modules/hookwait/examples/checkout.mjs";
  const stdout = await succeeds(project.exec("node", "--env-file=.hookwait/dev.env", example));
  assert.match(stdout, /The run is resumed/);
  const [waiter] = await json(project.run(["waiters", "--json"]));
  assert.equal(waiter.status, "resumed");
  await dev.stop();
}

test("from npm pack, with no Rust", async (t) => {
  const packed = newProject(t);
  const pack = packed.launch(["npm", "pack", ROOT, "--json"]).finished;
  const [{ filename, files }] = await json(pack);
  const unexpected =
    /^(?!dist\/.*\.(m?js|d\.m?ts)$|build\/index(\.js|_bg\.wasm)$|docs\/|examples\/|README|CHANGELOG|LICENSE|package\.json)/;
  assert.deepEqual(
    files.map(({ path }) => path).filter((path) => unexpected.test(path)),
    [],
  );
  const project = await install(t, packed.path(filename), { PATH: pathWithoutRust(t) });

  await t.test("the checkout example resumes its run", () => runsCheckout(project));

  await t.test("the examples that the docs name are in the package", () => {
    const paths = files.map(({ path }) => path);
    const named = paths
      .filter((path) => path.endsWith(".md"))
      .flatMap(
        (page) =>
          project.read(`node_modules/hookwait/${page}`).match(/examples\/[\w/.-]+\.\w+/g) ?? [],
      );
    assert.ok(named.includes("examples/payments.ts"));
    assert.deepEqual(
      named.filter((path) => !paths.includes(path)),
      [],
    );
  });

  await t.test("init writes a config that deploys", async () => {
    await succeeds(project.run(["init"]));
    assert.match(
      project.read("wrangler.toml"),
      /^main = "node_modules\/hookwait\/build\/index\.js"$/m,
    );
    assert.match(await succeeds(project.run(["deploy", "--dry-run"])), /Total Upload/);
  });

  await t.test("the example of a test passes, and its imports have types", async () => {
    const source = project.read("node_modules/hookwait/examples/testing/payment.test.mjs");
    project.write("manual.test.js", source);
    assert.match(
      await succeeds(project.exec("node", "--test", "--test-reporter=tap")),
      /^# pass 1$/m,
    );

    project.write(
      "typed.ts",
      `import { webhooks } from "hookwait";
import { startHookwait } from "hookwait/testing";
export const url: string = (await startHookwait()).url + webhooks.waiter.create.name;`,
    );
    const flags = ["--noEmit", "--strict", "--module", "nodenext"];
    await succeeds(project.exec(join(ROOT, "node_modules/.bin/tsc"), ...flags, "typed.ts"));
  });

  await t.test("importing the client loads no CLI code and no other package", async () => {
    project.write(
      "loads.js",
      `import { registerHooks } from "node:module";
registerHooks({ load(url, context, next) { console.log(url); return next(url, context); } });
await import("hookwait");`,
    );
    const loaded = (await succeeds(project.exec("node", "loads.js"))).trim().split("\n");
    assert.ok(loaded.some((url) => url.endsWith("/hookwait/dist/index.js")));
    assert.deepEqual(
      loaded.filter((url) => !/\/hookwait\/dist\/(?!cli\/|local\/|testing\/)/.test(url)),
      [],
    );
  });
});

test("from a git URL, which builds the package", async (t) => {
  // A repository of the working tree, so that uncommitted changes are tested too.
  const repository = newProject(t);
  const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  const files = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(
    "\0",
  );
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), repository.path(file));
  }
  const author = [
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgsign=false",
  ];
  for (const args of [["init"], ["add", "."], [...author, "commit", "--message=Test"]]) {
    git(repository.directory, "-c", "init.defaultBranch=main", ...args);
  }

  // With the same sources and target folder, the clone takes this checkout's compiled Worker.
  const CARGO_TARGET_DIR = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
  await runsCheckout(
    await install(t, `git+${pathToFileURL(repository.directory)}`, { CARGO_TARGET_DIR }),
  );
});
