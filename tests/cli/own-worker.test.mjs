import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { ownWorkers } from "../../client/local/own-workers.ts";
import { eventually, freePort } from "../e2e/support/index.mjs";
import { blocksOf, WITH_A_WORKFLOW } from "./support/page.mjs";
import { fails, newProject } from "./support/project.mjs";
import { follow } from "./support/reader.mjs";

const GUIDE = blocksOf(WITH_A_WORKFLOW[0]);
const guideFile = (name) => GUIDE.find(({ file }) => file === name).code;

test("the guides to local work and testing, followed word for word, resume a Workflow", async (t) => {
  const project = newProject(t);
  const { dev, shop, shell } = await follow(project, WITH_A_WORKFLOW);
  const says = (url, text) =>
    eventually(async () => (await (await fetch(url)).text()).includes(text));
  const startRun = async (id) => {
    await fetch(`${shop}/${id}`, { method: "POST" });
    await eventually(async () => (await shell("npx hookwait waiters")).includes(id));
  };

  await t.test("a sleeping run outlasts bad edits, a good one and a restart", async () => {
    await startRun("ord_3");
    project.write("shop.ts", "export default {");
    await dev.prints(/shop\.ts:1/);
    project.write("shop.ts", `${guideFile("shop.ts")}throw new Error("A slip");`);
    await dev.prints(/A slip.*did not restart/s);
    project.write("shop.ts", guideFile("shop.ts").replace("new Response(`", "$&Order "));
    await says(`${shop}/ord_1`, "Order ord_1: paid");
    assert.equal((await dev.stop("SIGINT")).code, 0);

    // The Worker now has a port and assets of its own, and settings that are meant for production.
    const port = await freePort();
    const vars = { HOOKWAIT_URL: "production", HOOKWAIT_API_KEY: "production" };
    const more = { dev: { port }, assets: { directory: "public" }, vars };
    const config = { ...JSON.parse(guideFile("wrangler.jsonc")), ...more };
    mkdirSync(project.path("public"));
    project.write("public/terms.txt", "No refunds");
    project.write("wrangler.jsonc", JSON.stringify(config));
    await project.start(["dev"]).prints(new RegExp(`shop is running at http://127.0.0.1:${port}`));
    const event = { id: "evt_3", data: { object: { metadata: { orderId: "ord_3" } } } };
    await shell(`npx hookwait send stripe --data '${JSON.stringify(event)}'`);
    await says(`http://127.0.0.1:${port}/ord_3`, "Order ord_3: paid");
    await says(`http://127.0.0.1:${port}/terms.txt`, "No refunds");
  });
});

test("the engine's page sets hookwait up as the guide does", () => {
  const codes = blocksOf("docs/engines/cloudflare-workflows.md").map(({ code }) => code);
  assert.ok(codes.includes(guideFile("hookwait.wrangler.toml")));
});

test("dev says why a Worker that it is given cannot run", async (t) => {
  const project = newProject(t);
  project.write("shop.jsonc", guideFile("wrangler.jsonc"));
  project.write("shop.ts", 'export { default } from "./missing.ts";');
  const port = await freePort();
  const dev = ["dev", "--port", String(port), "--worker", "shop.jsonc"];
  assert.match(await fails(project.run(dev)), /Could not resolve "\.\/missing\.ts"/);
  assert.match(await fails(project.run([...dev, "--alone"]), 2), /--alone or --worker/);
  project.write("shop.jsonc", JSON.stringify({ name: "shop", main: "shop.ts", dev: { port } }));
  assert.match(await fails(project.run(dev)), /dev\.port of the Worker "shop", is hookwait's/);
});

/** The Workers that would run, as `config env`, and the warnings, in a project with these configs. */
function choice(t, configs, { env, given, bound = "shop" } = {}) {
  const { path, write, directory } = newProject(t);
  const workflows = [{ binding: "A", name: "checkout", class_name: "A", script_name: bound }];
  const hookwait = { name: "hookwait", workflows, env: { staging: { workflows } } };
  for (const [file, config] of Object.entries({ "hookwait.json": hookwait, ...configs })) {
    mkdirSync(dirname(path(file)), { recursive: true });
    write(file, typeof config === "string" ? config : JSON.stringify(config));
  }
  const warnings = [];
  const ref = { config: path("hookwait.json"), env };
  const workers = ownWorkers(ref, given?.map(path), (line) => warnings.push(line)).map(
    ({ config, env = "" }) => `${config.slice(directory.length + 1)} ${env}`.trim(),
  );
  return { workers, warnings: warnings.join("\n") };
}

const SHOP = { name: "shop" };

test("the nearest config with the bound Worker's name is chosen, and no other", (t) => {
  const configs = {
    "wrangler.json": { name: "blog" },
    "node_modules/shop/wrangler.json": SHOP,
    "apps/shop/wrangler.jsonc": SHOP,
  };
  assert.deepEqual(choice(t, configs), { workers: ["apps/shop/wrangler.jsonc"], warnings: "" });
  const nearer = { ...configs, "shop/wrangler.toml": 'name = "shop"' };
  assert.deepEqual(choice(t, nearer).workers, ["shop/wrangler.toml"]);
  assert.deepEqual(choice(t, configs, { given: [] }), { workers: [], warnings: "" });
});

test("a Worker runs in the environment whose name is bound", (t) => {
  const staged = { "wrangler.json": { ...SHOP, env: { staging: {} } } };
  const inStaging = (configs, bound) => choice(t, configs, { env: "staging", bound }).workers;
  assert.deepEqual(inStaging(staged, "shop-staging"), ["wrangler.json staging"]);
  assert.deepEqual(inStaging(staged, "shop"), ["wrangler.json"]);
  const other = { "wrangler.json": { ...SHOP, env: { preview: {} } } };
  assert.deepEqual(inStaging(other, "shop"), ["wrangler.json"]);
});

test("two configs of one name are refused until one is given", (t) => {
  const configs = { "a/wrangler.json": SHOP, "b/wrangler.json": SHOP };
  assert.throws(() => choice(t, configs), /a\/wrangler\.json and .*b\/wrangler\.json .*--worker/);
  assert.deepEqual(choice(t, configs, { given: ["b/wrangler.json"] }).workers, ["b/wrangler.json"]);
});

test("a binding that cannot work is warned of, with the cause", (t) => {
  assert.match(choice(t, {}).warnings, /Workflow A will fail.* no config .*"shop".*--worker/);
  assert.match(choice(t, { "wrangler.json": "{" }).warnings, /Passed over .*wrangler\.json:1/);
  const renamed = { ...SHOP, workflows: [{ binding: "A", name: "orders", class_name: "A" }] };
  assert.match(choice(t, { "wrangler.json": renamed }).warnings, /no Workflow named "checkout"/);
});
