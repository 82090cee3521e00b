// `hookwait-client` as a user gets it: packed, installed in an empty folder, and run there.

import assert from "node:assert/strict";
import { cpSync, globSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { runtimeProgram } from "../../scripts/setup.ts";
import { startWorker } from "../e2e/support/index.mjs";
import { json, newProject, ROOT, succeeds } from "./support/project.mjs";

const WHOLE = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const INSTALLED = "node_modules/hookwait-client";

const worker = await startWorker();
after(() => worker.stop());
const SETTINGS = {
  HOOKWAIT_URL: worker.url,
  HOOKWAIT_API_KEY: worker.apiKey,
  HOOKWAIT_CALLBACK_SECRET: worker.callbackSecret,
};

/** An empty ES module project, whose programs reach the Worker and call nobody else. */
function userProject(t) {
  const quiet = { DO_NOT_TRACK: "1", DENO_NO_UPDATE_CHECK: "1" };
  const project = newProject(t, { env: { ...SETTINGS, ...quiet } });
  project.write("package.json", '{ "private": true, "type": "module" }');
  const env = { DENO_DIR: project.path(".deno"), BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" };
  return { ...project, exec: (...command) => project.launch(command, { env }).finished };
}

function typeCheck(project, file) {
  const flags = ["--noEmit", "--strict", "--module", "nodenext"];
  return succeeds(project.exec(join(ROOT, "node_modules/.bin/tsc"), ...flags, file));
}

const project = userProject({ after });
const packed = await succeeds(project.exec("npm", "--prefix", ROOT, "run", "-s", "pack-client"));
const install = ["install", "--offline", "--no-audit", "--no-fund", `./${packed.trim()}`];
await succeeds(project.exec("npm", ...install));
cpSync(join(import.meta.dirname, "support/client-tour.mjs"), project.path("tour.mjs"));

/** Checks an endpoint from one package with the waiters of another, or of the same. */
const typedProgram = (definer, waiter) => `
import { webhooks as definer } from "${definer}";
import { ApiError, type RunWebhooks, webhooks } from "${waiter}";
import { webhooksFor } from "${waiter}/workflows";

const jobs = definer.endpoint.define({ id: "jobs", source: webhooks.github<{ job: number }>() });
const first = await webhooks.waiter.create(jobs, { match: { "event.job": 1 } });
// @ts-expect-error The event has no such field.
await webhooks.waiter.create(jobs, { match: { "event.task": 1 } });
export const job: number = (await definer.waiter.wait(first).unwrap()).event.job;
export const winner: number = (await definer.waiter.any({ first })).output.event.job;
export const statusOf = (error: unknown) => (error instanceof ApiError ? error.status : 0);
export const inRun: (...given: Parameters<typeof webhooksFor>) => RunWebhooks = webhooksFor;
`;
project.write("typed.ts", typedProgram("hookwait-client", "hookwait-client"));

test("it takes under 1 MB, and brings nothing with it", (t) => {
  const visible = (folder) => readdirSync(project.path(folder)).filter((name) => name[0] !== ".");
  assert.deepEqual(visible("node_modules"), ["hookwait-client"]);
  assert.deepEqual(visible(INSTALLED).sort(), ["LICENSE", "README.md", "dist", "package.json"]);
  const files = globSync("node_modules/**", { cwd: project.directory })
    .map((path) => statSync(project.path(path)))
    .filter((entry) => entry.isFile());
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  t.diagnostic(`${bytes} bytes in ${files.length} files`);
  assert.ok(bytes < 1_000_000);
});

test("it has every adapter, and they import only their engines", async () => {
  const { version, exports, peerDependencies } = JSON.parse(
    project.read(`${INSTALLED}/package.json`),
  );
  const adapters = Object.keys(WHOLE.exports).filter((name) =>
    WHOLE.exports[name]["hookwait-source"]?.startsWith("./client/engines/"),
  );
  assert.ok(adapters.includes("./temporal"));
  assert.deepEqual(Object.keys(exports).sort(), [".", "./package.json", ...adapters].sort());
  assert.equal(version, WHOLE.version);
  // With no platform, an import of Node's own modules fails too.
  await build({
    absWorkingDir: project.directory,
    entryPoints: [".", ...adapters].map((name) => join("hookwait-client", name)),
    external: Object.keys(peerDependencies),
    platform: "neutral",
    bundle: true,
    outdir: "bundled",
    write: false,
  });
});

test("a user's file is checked against its types, with no others installed", () =>
  typeCheck(project, "typed.ts"));

async function takesTheTour(...command) {
  assert.deepEqual(await json(project.exec(...command, "tour.mjs")), {
    wait: [{ pending: true }, { job: "one" }],
    cancel: [{ cancelled: true }, "WebhookWaiterCancelledError"],
    abort: true,
    refusal: "WebhookEndpointNotFoundError",
    groups: ["b", ["b", "c"], "WebhookWaiterCancelledError"],
    stream: [1, 2, 3],
    bigInteger: [{ job: "9007199254740993" }, { cancelled: true }],
    callback: { text: "é😀", job: "called" },
    forgery: "CallbackVerificationError",
    relay: true,
    forwardedRelay: [true, { job: "forwarded" }],
    refusedRelay: ["ApiError", 401],
    unreachableRelay: "ApiConnectionError",
  });
}

/** Runs `check` with a runtime's program, or skips with the reason that it cannot be had. */
function testOn(runtime, check) {
  let program;
  let skip = false;
  try {
    program = runtimeProgram(runtime);
  } catch (error) {
    skip = error.message;
  }
  test(`it works on ${runtime}`, { skip, timeout: 120_000 }, () => check(program));
}

test("it works on node", { timeout: 120_000 }, () => takesTheTour(process.execPath));

testOn("bun", (bun) => takesTheTour(bun, "--no-install"));

testOn("deno", async (deno) => {
  const allowed = ["--allow-net=127.0.0.1", `--allow-env=${Object.keys(SETTINGS)}`];
  await takesTheTour(deno, "run", "--cached-only", ...allowed);
  await succeeds(project.exec(deno, "check", "--no-remote", "typed.ts"));
});

test("a program that has both packages", async (t) => {
  const both = userProject(t);
  cpSync(project.path(INSTALLED), both.path(INSTALLED), { recursive: true });
  symlinkSync(ROOT, both.path("node_modules/hookwait"));

  await t.test("keeps its event types from one to the other", () => {
    both.write("typed.ts", typedProgram("hookwait", "hookwait-client"));
    return typeCheck(both, "typed.ts");
  });

  await t.test("has one `configure`, and one `instanceof` for each error", async () => {
    both.write(
      "both.js",
      `import * as whole from "hookwait";
import * as small from "hookwait-client";

const names = Object.keys(whole).filter((name) => name.endsWith("Error"));
const classesOf = (error, copy) => names.filter((name) => error instanceof copy[name]);
class Mine extends whole.ApiError {}
const notFound = await small.webhooks.waiter.create("nowhere").catch((error) => error);
whole.configure({ accessToken: "wrong" });
console.log(JSON.stringify({
  areCopies: whole.ApiError !== small.ApiError,
  notFound: classesOf(notFound, whole),
  strangers: names.filter((name) => !(new whole[name]() instanceof small[name])),
  mine: [notFound instanceof Mine, new Mine() instanceof Mine, classesOf(new Mine(), small)],
  others: [null, undefined, "text", new Error()].flatMap((value) => classesOf(value, small)),
  configured: await small.webhooks.waiter.create("nowhere").catch((error) => error.status),
}));`,
    );
    assert.deepEqual(await json(both.exec(process.execPath, "both.js")), {
      areCopies: true,
      notFound: ["ApiError", "HookwaitError", "WebhookEndpointNotFoundError"],
      strangers: [],
      mine: [false, true, ["ApiError", "HookwaitError"]],
      others: [],
      configured: 401,
    });
  });
});
