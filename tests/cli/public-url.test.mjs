import assert from "node:assert/strict";
import { test } from "node:test";
import { originAmong, recordPublicUrl } from "../../client/local/public-url.ts";
import { newProject } from "./support/project.mjs";

const ORIGIN = "https://hooks.example.com";
const WORKERS_DEV = "https://hookwait.acme.workers.dev";

test("a whole host of the user's comes before workers.dev, and part of one does not count", () => {
  const route = "hooks.example.com/* (zone name: example.com)";
  assert.equal(originAmong([WORKERS_DEV, route]), ORIGIN);
  assert.equal(originAmong([WORKERS_DEV, "example.com/hooks/*", "*.example.com/*"]), WORKERS_DEV);
  assert.equal(originAmong(["example.com/hooks/*"]), undefined);
});

test("PUBLIC_URL is added with the config's comments and line ends kept", async (t) => {
  const { path, read, write } = newProject(t);
  write("wrangler.toml", '\uFEFFname = "a" # mine\r\n[ vars ]\r\nA = "1"\r\n');
  await recordPublicUrl({ config: path("wrangler.toml") }, ORIGIN);
  const expected = `\uFEFFname = "a" # mine\r\n[ vars ]\r\nPUBLIC_URL = "${ORIGIN}"\r\nA = "1"\r\n`;
  assert.equal(read("wrangler.toml"), expected);

  write("wrangler.jsonc", '// mine\n{ "name": "a", "env": { "staging": {} } }');
  await recordPublicUrl({ config: path("wrangler.jsonc"), env: "staging" }, ORIGIN);
  const { env } = JSON.parse(read("wrangler.jsonc").split("// mine")[1]);
  assert.deepEqual(env, { staging: { vars: { PUBLIC_URL: ORIGIN } } });
});

test("a config that the edit would break is left as it was", async (t) => {
  const { path, read, write } = newProject(t);
  const config = 'name = "a"\nvars = { A = "1" }\n';
  write("wrangler.toml", config);
  await assert.rejects(
    recordPublicUrl({ config: path("wrangler.toml") }, ORIGIN),
    /could not be added/,
  );
  assert.equal(read("wrangler.toml"), config);
});
