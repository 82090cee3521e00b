import assert from "node:assert/strict";
import { cpSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { experimental_readRawConfig } from "wrangler";
import { startCloudflare } from "./support/cloudflare.mjs";
import { fails, newProject, ROOT, succeeds } from "./support/project.mjs";

const KEY_FILE = ".hookwait/deployed/hookwait.env";
const WORKERS_DEV = "https://hookwait.acme.workers.dev";
const LIVE_SECRETS = {
  HOOKWAIT_API_KEY: "a".repeat(40),
  HOOKWAIT_MASTER_KEY: "m".repeat(40),
  HOOKWAIT_ID_KEY: "i".repeat(40),
};

async function setUp(t, moreConfig = "") {
  const cloudflare = await startCloudflare(t);
  const project = newProject(t, { env: cloudflare.env });
  await succeeds(project.run(["init"]));
  project.write("wrangler.toml", project.read("wrangler.toml") + moreConfig);
  return { cloudflare, project };
}

function uploadedSecrets({ metadata }) {
  return metadata.bindings.filter(({ type }) => type === "secret_text").map(({ name }) => name);
}

test("a first deploy makes the secrets and sets PUBLIC_URL, and a second changes neither", async (t) => {
  const { cloudflare, project } = await setUp(t);
  const configBefore = project.read("wrangler.toml");

  const { code, stdout, stderr } = await project.run(["deploy"]);
  assert.equal(code, 0, stdout + stderr);
  const { HOOKWAIT_URL, ...saved } = project.readEnv(KEY_FILE);
  assert.equal(HOOKWAIT_URL, WORKERS_DEV);
  assert.equal(Object.keys(saved).length, 4);
  assert.deepEqual(cloudflare.workers.hookwait, {
    secrets: saved,
    vars: { PUBLIC_URL: WORKERS_DEV },
  });
  assert.equal(statSync(project.path(KEY_FILE)).mode & 0o077, 0);
  for (const secret of Object.values(saved)) assert.ok(!(stdout + stderr).includes(secret));
  assert.match(stdout, /hookwait is healthy at https:\/\/hookwait\.acme\.workers\.dev/);
  assert.match(stdout, /^ok +event +A signed event to https:\/\/hookwait\.acme\.workers\.dev/m);
  assert.ok(stdout.includes(`npx hookwait apply --env-file ${KEY_FILE}`));
  assert.equal(
    project.read("wrangler.toml"),
    `${configBefore}\n[vars]\nPUBLIC_URL = "${WORKERS_DEV}"\n`,
  );

  const [{ modules, metadata }] = cloudflare.uploads;
  assert.deepEqual(modules.sort(), ["index.js", "index_bg.wasm"]);
  assert.equal(metadata.migrations.steps[0].new_sqlite_classes.length, 3);

  cloudflare.uploads = [];
  assert.doesNotMatch(await succeeds(project.run(["deploy", "--no-doctor"])), /^ok /m);
  assert.deepEqual(cloudflare.uploads.map(uploadedSecrets), [[]]);
  assert.deepEqual(cloudflare.workers.hookwait.secrets, saved);
});

test("only a missing secret is added, and the user's own domain becomes PUBLIC_URL", async (t) => {
  const routes = '\n[[routes]]\npattern = "hooks.example.com"\ncustom_domain = true\n';
  const { cloudflare, project } = await setUp(
    t,
    `${routes}\n[vars] # ours\nWEBHOOK_RETENTION = "7d"\n`,
  );
  cloudflare.workers.hookwait = { secrets: LIVE_SECRETS };

  const env = { HOOKWAIT_API_KEY: "rotated".repeat(6) };
  const { code, stdout, stderr } = await project.run(["deploy"], { env });

  assert.equal(code, 0, stdout + stderr);
  assert.match(stderr, /Only \/health was checked/);
  assert.deepEqual(cloudflare.uploads.flatMap(uploadedSecrets), ["HOOKWAIT_CALLBACK_SECRET"]);
  assert.deepEqual(cloudflare.workers.hookwait.secrets, {
    ...LIVE_SECRETS,
    ...project.readEnv(KEY_FILE),
  });
  assert.deepEqual(cloudflare.workers.hookwait.vars, {
    PUBLIC_URL: "https://hooks.example.com",
    WEBHOOK_RETENTION: "7d",
  });
  assert.match(stdout, /HOOKWAIT_URL=https:\/\/hooks\.example\.com HOOKWAIT_API_KEY=\.\.\./);
});

test("ALERT_URL goes from the environment into a secret, and never from the config", async (t) => {
  const { cloudflare, project } = await setUp(t, `\n[vars]\nPUBLIC_URL = "${WORKERS_DEV}"\n`);
  const ALERT_URL = "https://alerts.example.com/token";
  const { code, stdout, stderr } = await project.run(["deploy", "--no-doctor"], {
    env: { ALERT_URL },
  });
  assert.equal(code, 0, stdout + stderr);
  assert.equal(cloudflare.workers.hookwait.secrets.ALERT_URL, ALERT_URL);
  assert.ok(!(stdout + stderr + project.read(KEY_FILE)).includes(ALERT_URL));

  project.write("wrangler.toml", `${project.read("wrangler.toml")}ALERT_URL = "${ALERT_URL}"\n`);
  assert.match(await fails(project.run(["deploy"])), /has ALERT_URL among its vars/);
});

test("a check that fails makes the deploy fail, given the key in the environment", async (t) => {
  const vars = `PUBLIC_URL = "${WORKERS_DEV}"\nORCHESTRATORS.app = { type = "http", relay = "vpc" }`;
  const { cloudflare, project } = await setUp(t, `\n[vars]\n${vars}\n`);
  cloudflare.workers.hookwait = { secrets: LIVE_SECRETS };
  const env = { HOOKWAIT_API_KEY: LIVE_SECRETS.HOOKWAIT_API_KEY };

  const { code, stdout, stderr } = await project.run(["deploy"], { env });

  assert.match(stdout, /^FAIL +engine app +Nobody is listening.*\n +Start its listener/m);
  assert.match(stderr, /is deployed, but these checks failed: engine app\n/);
  assert.equal(code, 1);
});

test("when the secrets cannot be listed, nothing is generated or uploaded", async (t) => {
  const { cloudflare, project } = await setUp(t);
  cloudflare.workers.hookwait = { secrets: LIVE_SECRETS };
  cloudflare.refuse = /secrets$/;

  assert.match(await fails(project.run(["deploy"])), /could not list.*Authentication error/s);
  assert.deepEqual(cloudflare.uploads, []);
  assert.ok(!project.has(KEY_FILE));
});

test("secrets outlive a failed upload, and an unhealthy Worker fails the deploy by name", async (t) => {
  const vars = `\n[vars]\nPUBLIC_URL = "${WORKERS_DEV}"\nWEBHOOK_RETENTION = "a while"\n`;
  const { cloudflare, project } = await setUp(t, vars);
  cloudflare.refuse = /^PUT \/scripts\/hookwait$/;
  assert.match(await fails(project.run(["deploy"])), /wrangler did not finish the deploy/);
  const saved = project.readEnv(KEY_FILE);

  cloudflare.refuse = undefined;
  assert.match(
    await fails(project.run(["deploy"])),
    /deployed, but is not healthy: .*WEBHOOK_RETENTION/,
  );
  assert.deepEqual(cloudflare.workers.hookwait.secrets, saved);
});

test("the upload before cannot vouch for this one, which objects take at once", async (t) => {
  const vars = `\n[vars]\nPUBLIC_URL = "${WORKERS_DEV}"\nWEBHOOK_RETENTION = "a while"\n`;
  const { cloudflare, project } = await setUp(t, vars);
  project.write("wrangler.toml", project.read("wrangler.toml").replace(/^code_update.*$/m, ""));
  cloudflare.staleAnswers = 1;

  assert.match(await fails(project.run(["deploy"])), /the-one-before.*WEBHOOK_RETENTION/s);
  assert.equal(cloudflare.uploads[0].metadata.code_update_strategy.mode, "immediate");
});

test("an environment is its own Worker, and is refused until it has its bindings", async (t) => {
  const { cloudflare, project } = await setUp(t, "\n[env.staging]\n");
  const refusal = await fails(project.run(["deploy", "--env", "staging"]));
  assert.match(refusal, /no \[env\.staging\.durable_objects\]/);

  const config = project.read("wrangler.toml");
  const [bindings] = /^bindings = \[.*?^\]/ms.exec(config);
  project.write("wrangler.toml", `${config}[env.staging.durable_objects]\n${bindings}\n`);
  await succeeds(project.run(["deploy", "--env", "staging", "--no-doctor"]));

  assert.deepEqual(Object.keys(cloudflare.workers), ["hookwait-staging"]);
  const { HOOKWAIT_URL } = project.readEnv(".hookwait/deployed/hookwait-staging.env");
  assert.equal(HOOKWAIT_URL, "https://hookwait-staging.acme.workers.dev");
  assert.deepEqual(cloudflare.workers["hookwait-staging"].vars, { PUBLIC_URL: HOOKWAIT_URL });
});

test("the folder's own Worker is never deployed, and --dry-run contacts nobody", async (t) => {
  const cloudflare = await startCloudflare(t);
  const project = newProject(t, { env: cloudflare.env });
  const shop = 'name = "shop"\nmain = "shop.js"\n';
  project.write("wrangler.toml", shop);
  assert.match(await fails(project.run(["deploy"])), /no hookwait config/);
  assert.match(
    await fails(project.run(["deploy", "--config", "wrangler.toml"])),
    /not hookwait's config/,
  );

  assert.match(await succeeds(project.run(["init"])), /Wrote hookwait\.wrangler\.toml/);
  assert.match(await succeeds(project.run(["deploy", "--dry-run"])), /EndpointObject/);
  assert.equal(project.read("wrangler.toml"), shop);
  assert.deepEqual(cloudflare.requests, []);
  assert.ok(!project.has(".hookwait"));
});

test("a config that is broken or unsafe is refused before any request", async (t) => {
  const { cloudflare, project } = await setUp(t, "\n[vars]\nALLOW_LOOPBACK_CALLBACKS = true\n");
  assert.match(await fails(project.run(["deploy"])), /sets ALLOW_LOOPBACK_CALLBACKS/);
  const config = project.read("wrangler.toml");
  for (const spelling of [
    '[vars]\nALLOW_LOOPBACK_CALLBACKS = " TRUE\\n"',
    '[[unsafe.bindings]]\nname = "ALLOW_LOOPBACK_CALLBACKS"\ntype = "plain_text"\ntext = "True"',
  ]) {
    project.write("wrangler.toml", config.replace(/\[vars\]\nALLOW_LOOPBACK.*/, spelling));
    assert.match(await fails(project.run(["deploy"])), /sets ALLOW_LOOPBACK_CALLBACKS/);
  }

  project.write("wrangler.toml", project.read("wrangler.toml").replace("no_bundle =", "no_bundle"));
  assert.match(await fails(project.run(["deploy"])), /wrangler\.toml:4: /);
  assert.deepEqual(cloudflare.requests, []);
});

test("what a deploy wrote in a checkout does not reach the config that init writes", async (t) => {
  const { project: checkout } = await setUp(t, `\n[vars]\nPUBLIC_URL = "${WORKERS_DEV}"\n`);
  for (const name of ["dist", "package.json"]) {
    cpSync(join(ROOT, name), checkout.path(name), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), checkout.path("node_modules"));
  const project = newProject(t, { cli: [process.execPath, checkout.path("dist/cli/main.js")] });
  await succeeds(project.run(["init"]));
  assert.doesNotMatch(project.read("wrangler.toml"), /PUBLIC_URL/);
});

test("init's config runs the Worker as the repository's does", async (t) => {
  const { project } = await setUp(t);
  const [written, own] = [project.directory, ROOT].map(
    (folder) => experimental_readRawConfig({ config: join(folder, "wrangler.toml") }).rawConfig,
  );
  const { name: _name, main: _main, ...runtime } = written;
  assert.ok(runtime.durable_objects);
  for (const [key, value] of Object.entries(runtime)) assert.deepEqual(own[key], value, key);
});
