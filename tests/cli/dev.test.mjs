import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, freePort, startReceiver } from "../e2e/support/index.mjs";
import { fails, json, newProject, ROOT, succeeds } from "./support/project.mjs";

const RUNNING = /hookwait is running at (\S+)/;

async function startDev(project, args = [], options = {}) {
  const dev = project.start(["dev", ...args], options);
  const [, url] = await dev.prints(RUNNING);
  return { ...dev, url };
}

async function anyPort() {
  return ["--port", String(await freePort())];
}

function isDown(url) {
  return fetch(`${url}/health`).then(
    () => false,
    () => true,
  );
}

test("dev needs no set-up, and its port, keys and URLs outlive even a kill", async (t) => {
  const project = newProject(t, { env: { STRIPE_WEBHOOK_SECRET: "whsec_local" } });
  const first = await startDev(project, await anyPort());
  assert.match(first.url, /^http:\/\/127\.0\.0\.1:\d+$/);
  assert.equal((await fetch(`${first.url}/dashboard`)).status, 200);
  assert.ok(first.output.stdout.includes(`${first.url}/dashboard`));
  const keys = project.readEnv(".hookwait/dev.env");
  assert.ok(!(first.output.stdout + first.output.stderr).includes(keys.HOOKWAIT_API_KEY));
  assert.equal(statSync(project.path(".hookwait/dev.env")).mode & 0o077, 0);
  assert.equal(project.read(".hookwait/.gitignore"), "*\n");

  await succeeds(project.run(["init"]));
  const [endpoint] = await json(project.run(["apply", "--json"]));
  assert.ok(endpoint.url.startsWith(`${first.url}/webhooks/v1/ingest/`));
  assert.match(
    await fails(project.run(["dev", ...(await anyPort())])),
    /already running in this folder/,
  );

  await first.stop("SIGKILL");
  await eventually(() => isDown(first.url));
  assert.match(await fails(project.run(["endpoints"])), /Could not reach hookwait/);

  project.write(".dev.vars", `HOOKWAIT_MASTER_KEY=${"m".repeat(40)}\n`);
  const withOtherKey = await startDev(project);
  assert.match(await fails(project.run(["apply"])), /HOOKWAIT_MASTER_KEY does not open/);
  await withOtherKey.stop();
  project.write(".dev.vars", "");

  const second = await startDev(project);
  assert.equal(second.url, first.url);
  assert.deepEqual(project.readEnv(".hookwait/dev.env"), keys);
  assert.equal((await json(project.run(["endpoints", "--json"])))[0].url, endpoint.url);
  assert.match(
    await succeeds(project.run(["send", "stripe", "--data", '{"id":"evt_1"}'])),
    /Accepted/,
  );
  assert.equal((await second.stop("SIGINT")).code, 0);
  await eventually(() => isDown(first.url));
});

test("dev takes its API key from the environment and its settings from the config, but not PUBLIC_URL", async (t) => {
  const key = `a key with $HOME, 'quotes' and #${"k".repeat(20)}`;
  const project = newProject(t, { env: { HOOKWAIT_API_KEY: key } });
  await succeeds(project.run(["init"]));
  const vars = `[vars]
PUBLIC_URL = "https://hooks.example.com"
ORCHESTRATORS = { app = { type = "http", url = "https://app.example.com/resume" } }
`;
  project.write("wrangler.toml", project.read("wrangler.toml") + vars);
  const { url } = await startDev(project, await anyPort());

  const response = await fetch(`${url}/api/v1/webhooks/endpoints/github`, {
    method: "PUT",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify({ source: "github", resume: { orchestrator: "app" } }),
  });
  const endpoint = await response.json();
  assert.deepEqual(endpoint.resume, { destination: "app" });
  assert.ok(endpoint.url.startsWith(url));
  assert.ok(!project.read(".hookwait/dev.env").includes(key));
});

test("dev takes ALLOW_LOOPBACK_CALLBACKS and PUBLIC_URL from .dev.vars", async (t) => {
  const project = newProject(t);
  project.write(
    ".dev.vars",
    "ALLOW_LOOPBACK_CALLBACKS=false\nPUBLIC_URL=https://tunnel.example.com\n",
  );
  const { url } = await startDev(project, await anyPort());
  const endpoints = {
    plain: { source: "unsigned" },
    local: { source: "unsigned", resume: { url: `${url}/resume` } },
  };
  project.write("hookwait.endpoints.jsonc", JSON.stringify({ endpoints }));
  const { stdout, stderr } = await project.run(["apply"]);
  assert.match(stdout, /^plain .* https:\/\/tunnel\.example\.com\//m);
  assert.match(stderr, /local was not applied: .*needs ALLOW_LOOPBACK_CALLBACKS/);
});

test("dev fails with the cause when it cannot serve", async (t) => {
  const project = newProject(t);
  const occupant = await startReceiver();
  t.after(() => occupant.close());
  const { port } = new URL(occupant.url);
  assert.match(
    await fails(project.run(["dev", "--port", port])),
    new RegExp(`Port ${port} is in use`),
  );
  assert.match(
    await fails(project.run(["dev", "--port", "http"]), 2),
    /--port takes a whole number/,
  );

  const shortKey = { env: { HOOKWAIT_API_KEY: "short" } };
  assert.match(
    await fails(project.run(["dev", ...(await anyPort())], shortKey)),
    /HOOKWAIT_API_KEY.*32/,
  );

  await succeeds(project.run(["init"]));
  project.write("wrangler.toml", project.read("wrangler.toml").replace("no_bundle =", "no_bundle"));
  assert.match(await fails(project.run(["dev", ...(await anyPort())])), /wrangler\.toml:4: /);
});

test("init replaces nothing", async (t) => {
  const project = newProject(t);
  await succeeds(project.run(["init"]));
  const edited = `${project.read("wrangler.toml")}# mine\n`;
  project.write("wrangler.toml", edited);
  project.write("hookwait.endpoints.jsonc", "mine");

  assert.match(
    await succeeds(project.run(["init"])),
    /Kept wrangler\.toml\nKept hookwait\.endpoints\.jsonc/,
  );
  assert.equal(project.read("wrangler.toml"), edited);
  assert.equal(project.read("hookwait.endpoints.jsonc"), "mine");
});

test("the script of `npm start -- --once` resumes a run, and does so again on the same storage", async (t) => {
  const project = newProject(t);
  const command = [
    process.execPath,
    "--conditions=hookwait-source",
    join(ROOT, "scripts/start.ts"),
    "--once",
  ];
  for (const args of [await anyPort(), []]) {
    const stdout = await succeeds(project.launch([...command, ...args]).finished);
    const [, orderId] = /The run for (\w+) sleeps/.exec(stdout);
    assert.match(stdout, /forged payment is refused: HTTP 400/);
    assert.match(stdout, new RegExp(`The run is resumed: .* for ${orderId}`));
  }
});
