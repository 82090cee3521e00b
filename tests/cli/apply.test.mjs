import assert from "node:assert/strict";
import { after, test } from "node:test";
import { sendStripe, startWorker } from "../e2e/support/index.mjs";
import { fails, json, newProject, succeeds } from "./support/project.mjs";

const FILE = "hookwait.endpoints.jsonc";
const worker = await startWorker();
after(() => worker.stop());

function projectWith(t, content, env = {}) {
  const project = newProject(t, {
    env: { HOOKWAIT_URL: worker.url, HOOKWAIT_API_KEY: worker.apiKey, ...env },
  });
  project.write(FILE, content);
  return project;
}

function stripeFile(id, more = {}) {
  const endpoint = { source: "stripe", secret: { $env: "SECRET" }, ...more };
  return JSON.stringify({ endpoints: { [id]: endpoint } }, null, 2);
}

const read = (id) => worker.api("GET", `/endpoints/${id}`);

async function verifies(id, secret) {
  const { url } = (await read(id)).body;
  return (await sendStripe(url, secret, { id: crypto.randomUUID() })).status === 200;
}

test("an endpoint gets its URL before its secret, and a later apply needs no secret", async (t) => {
  const project = projectWith(t, stripeFile("new"));
  const { code, stdout, stderr } = await project.run(["apply"]);
  assert.equal(code, 1);
  assert.match(stderr, /new has no secret.*\nSet SECRET and apply again/);
  assert.ok(stdout.includes((await read("new")).body.url));

  await succeeds(project.run(["apply"], { env: { SECRET: "whsec_one\n" } }));
  await succeeds(project.run(["apply"]));
  assert.ok(await verifies("new", "whsec_one"));
});

test("a re-applied file cannot undo a rotation, and its other changes still apply", async (t) => {
  const project = projectWith(t, stripeFile("rotated"), { SECRET: "whsec_old" });
  await succeeds(project.run(["apply"]));
  await succeeds(project.run(["secret", "rotated"], { env: { SECRET: "whsec_new" } }));

  project.write(FILE, stripeFile("rotated", { tenantId: "t2" }));
  const complaint = await fails(project.run(["apply"]));
  assert.match(complaint, /applied without SECRET.*stored secret was kept/s);
  assert.doesNotMatch(complaint, /whsec_(old|new)/);
  assert.equal((await read("rotated")).body.tenantId, "t2");
  assert.ok(await verifies("rotated", "whsec_new"));
  assert.ok(!(await verifies("rotated", "whsec_old")));
});

test("secret can keep the old one for a while, and can generate the new one", async (t) => {
  const project = projectWith(t, stripeFile("overlap"), { SECRET: "whsec_old" });
  await succeeds(project.run(["apply"]));
  await succeeds(
    project.run(["secret", "overlap", "--overlap-hours", "1"], { env: { SECRET: "whsec_new" } }),
  );
  const refusal = await fails(project.run(["secret", "overlap", "--generate"]));
  assert.match(refusal, /its provider chooses it/);
  assert.ok(await verifies("overlap", "whsec_old"));
  assert.ok(await verifies("overlap", "whsec_new"));

  await worker.api("PUT", "/endpoints/generated", { source: "github" });
  const secret = (await succeeds(project.run(["secret", "generated", "--generate"]))).trim();
  const send = project.run(["send", "generated", "--data", "{}"], {
    env: { GENERATED_WEBHOOK_SECRET: secret },
  });
  assert.match(await succeeds(send), /Accepted/);
});

test("a file with a byte order mark, CRLF, comments and trailing commas reads exactly", async (t) => {
  const lines = [
    "\uFEFF// Zürich",
    '{ "endpoints": { /* one */ "saved": {',
    '\t"source": "unsigned",',
    '\t"resume": { "url": { "$env": "RESUME_URL" } },',
    '\t"metadata": { "env": "é // kept", "shop": 9007199254740993, },',
    "}, }, }",
  ];
  const project = projectWith(t, lines.join("\r\n"), { RESUME_URL: "https://app.example.com/r" });
  const [endpoint] = await json(project.run(["apply", "--json"]));
  assert.equal(endpoint.metadata.env, "é // kept");
  assert.equal(endpoint.resume.destination, "https://app.example.com");
  assert.match((await read("saved")).text, /"shop":9007199254740993/);
});

test("a fault in the file is refused with its line, and nothing is applied", async (t) => {
  const withThirdLine = (line) =>
    `{ "endpoints": {\n  "untouched": { "source": "unsigned" },\n  ${line}\n} }`;
  const faults = [
    [withThirdLine('"a": { "source" "stripe" }'), /:3: Not valid JSON: colon expected/],
    [withThirdLine('"untouched": { "source": "github" }'), /:3: "untouched" is given twice/],
    [withThirdLine('"a": { "secret": "whsec_inline" }'), /:3: Keep the secret out of this file/],
    [withThirdLine('"a": { "tenantId": { "$env": "UNSET" } }'), /:3: UNSET is not set/],
    [withThirdLine('"a": "stripe"'), /:3: Endpoint "a" must be an object/],
    [withThirdLine('"..": {}'), /:3: "\.\." cannot be an endpoint's id/],
    [
      Buffer.from(withThirdLine('"a": { "tenantId": "Zürich" }'), "latin1"),
      /:3: This is not UTF-8/,
    ],
    [Buffer.from(`\uFEFF${withThirdLine("")}`, "utf16le"), /:1: This is not UTF-8/],
    ['{\n"stripe": {} }', /:2: Unknown field "stripe"/],
    ["", /:1: Not valid JSON/],
  ];
  for (const [content, complaint] of faults) {
    assert.match(await fails(projectWith(t, content).run(["apply"])), complaint);
  }
  assert.equal((await read("untouched")).status, 404);
});

test("an endpoint that the API refuses is named with its line, and the rest are applied", async (t) => {
  const project = projectWith(
    t,
    `{ "endpoints": {
    "refused": {
      "source": "strip"
    },
    "accepted": { "source": "unsigned" }
  } }`,
  );
  assert.match(await fails(project.run(["apply"])), /jsonc:3: refused was not applied: .*strip/);
  assert.equal((await read("accepted")).status, 200);
});

test("a partitioned endpoint is applied, shown as one, and cannot change its count", async (t) => {
  const file = (count) => stripeFile("wide", { partition: { by: "event.order", count } });
  const project = projectWith(t, file(3), { SECRET: "whsec_wide" });
  await succeeds(project.run(["apply"]));
  await succeeds(project.run(["apply"]));
  const { url } = (await read("wide")).body;
  for (let order = 0; order < 9; order++) {
    await sendStripe(url, "whsec_wide", { id: `evt_${order}`, order });
  }
  const shown = await succeeds(project.run(["endpoints", "wide"]));
  assert.match(shown, /3, by event\.order/);
  const counts = [...shown.matchAll(/(\d+) deliveries/g)].map(([, count]) => Number(count));
  assert.deepEqual([counts.length, counts.reduce((sum, count) => sum + count)], [3, 9]);
  assert.doesNotMatch(await succeeds(project.run(["endpoints"])), /wide#/);

  project.write(FILE, file(4));
  assert.match(await fails(project.run(["apply"])), /partition/);
});
