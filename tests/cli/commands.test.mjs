import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { pager, SECRET, setUp, worker } from "./support/deployment.mjs";
import { fails, json, newProject, ROOT, succeeds } from "./support/project.mjs";

/** Sets the title, clears the screen in both its spellings, reverses text and fakes a line. */
const HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b2J\u202e\r\nfake line";
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not be printed
const DRIVES_TERMINAL = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^fake line/m;

const readWaiter = async (id) => (await worker.api("GET", `/waiters/${id}`)).body;

test("send resumes a waiter from a file, --data or stdin, and reports a duplicate", async (t) => {
  const { id, run, write, createWaiter } = await setUp(t);
  const event = (order) => `{"id":"evt_${order}","order":${order}}`;
  const waiters = [];
  for (const order of ["9007199254740993", "2", "3"]) {
    waiters.push(await createWaiter({ match: { "event.order": order } }));
  }

  write("event.json", `\uFEFF${event("9007199254740993")}\r\n`);
  assert.match(await succeeds(run(["send", id, "event.json"])), /It matched 1 waiter\./);
  await succeeds(run(["send", id, "--data", event(2)]));
  const sent = await json(run(["send", id, "-", "--json"], { input: event(3) }));
  for (const waiter of waiters) assert.equal((await readWaiter(waiter.id)).status, "resumed");

  assert.match(
    await succeeds(run(["send", id, "--data", event(3)])),
    new RegExp(`duplicate of ${sent.deliveryId}`),
  );
  assert.match(
    await succeeds(run(["waiters", waiters[0].id, "--json"])),
    /"order": 9007199254740993/,
  );
});

test("events prints a stream's events, and follows it to its end", async (t) => {
  const { run, deliver, createWaiter } = await setUp(t);
  const { id } = await createWaiter({ match: { "event.order": 1 }, until: "event.id == 'c'" });
  const first = await deliver({ id: "a", order: 1 });
  assert.ok((await succeeds(run(["events", id]))).includes(`1  ${first}  {"id":"a","order":1}`));
  assert.match(await succeeds(run(["waiters", id])), /Events +1 of at most 1000/);

  const following = run(["events", id, "--follow", "--after", "1", "--json"]);
  await deliver({ id: "b", order: 1, note: HOSTILE });
  await deliver({ id: "c", order: 1 });
  const { stdout } = await following;
  assert.doesNotMatch(stdout, DRIVES_TERMINAL);
  const printed = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    printed.map(({ n, event }) => `${n} ${event.id}`),
    ["2 b", "3 c"],
  );
});

test("send adds headers and can go to a waiter's own URL", async (t) => {
  const { id, run, createWaiter } = await setUp(t, "github");
  const waiter = await createWaiter({});
  await succeeds(
    run(["send", id, "--waiter", waiter.id, "--header", "X-GitHub-Event: push", "--data", "{}"]),
  );
  assert.equal((await readWaiter(waiter.id)).result.output.headers["x-github-event"], "push");
});

test("send adds a query, which the delivery then shows", async (t) => {
  const { id, run, createWaiter } = await setUp(t);
  const waiter = await createWaiter({ match: { "query.run": "r 7" } });
  await succeeds(run(["send", id, "--query", "run=r+7&tag=a&tag=b", "--data", "{}"]));
  const { query, deliveryId } = (await readWaiter(waiter.id)).result.output;
  assert.deepEqual(query, { run: "r 7", tag: ["a", "b"] });
  assert.match(await succeeds(run(["deliveries", deliveryId])), /Query.*"run": "r 7"/s);
});

test("send fails on a wrong or missing secret", async (t) => {
  const { id, run } = await setUp(t);
  const args = ["send", id, "--data", "{}", "--secret-env", "OTHER"];
  assert.match(await fails(run(args)), /Set OTHER to the secret/);
  assert.match(
    await fails(run(args, { env: { OTHER: "whsec_wrong" } })),
    /refused the event \(400\)/,
  );
  assert.match(
    await succeeds(run(["endpoints", id])),
    /REFUSING.*signature_mismatch +1 +last at .*holds this webhook's secret/s,
  );
});

test("lists filter, and read as many pages as --limit needs", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const tagged = await createWaiter({ match: { "event.id": "evt_0" }, tags: ["a&b=c"] });
  const waiting = await createWaiter({ match: { "event.id": "never" } });
  const sent = [];
  for (let n = 0; n < 105; n++) sent.unshift(await deliver({ id: `evt_${n}` }));
  const ids = async (args) => (await json(run([...args, "--json"]))).map((item) => item.id);

  assert.deepEqual(
    await ids(["deliveries", id, "--limit", "103", "--since", "1h"]),
    sent.slice(0, 103),
  );
  assert.deepEqual(await ids(["deliveries", id, "--status", "succeeded"]), sent.slice(-1));
  assert.deepEqual(await ids(["waiters", id, "--status", "waiting"]), [waiting.id]);
  assert.deepEqual(await ids(["waiters", "--tag", "a&b=c"]), [tagged.id]);
  const { stdout, stderr } = await run(["deliveries", id]);
  assert.equal(stdout.trim().split("\n").length, 1 + 25);
  assert.match(stderr, /newest 25/);
});

test("explain prints a cure that a shell can run, whatever the event's names hold", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const waiter = await createWaiter({ match: { "event.order": "ord_1" } });
  const deliveryId = await deliver({ id: "evt_1", "it's $HOME": "ord_1" });

  const printed = await succeeds(run(["explain", waiter.id]));
  assert.ok(
    printed.includes(`npx hookwait resolve ${waiter.id} --delivery ${deliveryId}`),
    printed,
  );
  const [, line] = /npx hookwait (rematch .*) --dry-run/.exec(printed);
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${line}`], { encoding: "utf8" });
  const rematch = words.trimEnd().split("\n");
  assert.deepEqual(rematch, ["rematch", id, "--rename", "event.order=event.it's $HOME"]);
  const [preview, mistyped, twice, byOrder] = await Promise.all([
    succeeds(run([...rematch, "--dry-run"])),
    succeeds(run(["rematch", id, "--rename", "event.order=event.odrer", "--dry-run"])),
    fails(run([...rematch, "--rename", "event.order=event.other"]), 2),
    fails(run(["explain", "ord_1"])),
  ]);
  assert.match(preview, /1 would resume, and 0 go on waiting.\n$/);
  assert.match(mistyped, /Is the new path right/);
  assert.match(twice, /gives event.order two new paths/);
  assert.match(byOrder, /not a waiter's id.*hookwait search/s);
  assert.match(await succeeds(run(rematch)), /1 resumed/);
  assert.match(await succeeds(run(rematch)), /no live waiter matches on event.order\./);
  assert.equal((await readWaiter(waiter.id)).deliveryId, deliveryId);
});

test("explain shows the value that differs, and cancel fails once it is too late", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const missed = await createWaiter({ match: { "event.order": "ORDER_1" } });
  const resumed = await createWaiter({ match: { "event.order": "order_1" } });
  const deliveryId = await deliver({ id: "evt_1", order: "order_1" });

  assert.match(
    await succeeds(run(["explain", missed.id])),
    /DIFFERS +event\.order +wanted ORDER_1, found order_1/,
  );
  assert.match(await succeeds(run(["cancel", missed.id])), /Cancelled/);
  assert.match(await succeeds(run(["waiters", id])), new RegExp(`${missed.id} +${id} +cancelled`));
  assert.match(await fails(run(["cancel", resumed.id])), new RegExp(`Too late.*${deliveryId}`));
});

test("resolve resumes a waiter by hand, and cancel takes all that have a tag", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const create = () => createWaiter({ match: { "event.order_id": "1" }, tags: ["bad"] });
  const [stored, written, left] = [await create(), await create(), await create()];
  const deliveryId = await deliver({ id: "evt_1", order: "1" });

  await succeeds(run(["resolve", stored.id, "--delivery", deliveryId]));
  assert.match(await succeeds(run(["waiters", stored.id])), /^Resolved by +operator$/m);
  const event = '{"order":9007199254740993}';
  const resolved = await succeeds(run(["resolve", written.id, "--event", event, "--json"]));
  assert.match(resolved, /"resolvedBy": "operator",\s+"event": \{\s+"order": 9007199254740993/);
  assert.match(await fails(run(["resolve", stored.id, "--event", "{}"])), /already been resumed/);

  const cancel = ["cancel", "--endpoint", id, "--tag", "bad"];
  assert.match(await succeeds(run([...cancel, "--dry-run"])), /Would cancel 1 waiter$/m);
  assert.deepEqual(await json(run([...cancel, "--json"])), { cancelled: 1 });
  assert.equal((await readWaiter(left.id)).status, "cancelled");
});

test("a group is listed, shown with its members, and explained by them", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const paid = await createWaiter({ match: { "event.order": "1" } });
  const shipped = await createWaiter({ match: { "event.order": "2" } });
  const body = { waiters: [shipped.id, paid.id], waitFor: "all" };
  const group = (await worker.api("POST", "/groups", body)).body;
  await deliver({ id: "evt_1", order: "1" });

  assert.match(await succeeds(run(["waiters", id])), /waiting +all of 2 members/);
  assert.match(await succeeds(run(["explain", group.id])), new RegExp(`${shipped.id} holds`));
  assert.match(await succeeds(run(["waiters", paid.id])), new RegExp(`Member of:? +${group.id}`));
  await deliver({ id: "evt_2", order: "2" });
  assert.match(
    await succeeds(run(["waiters", group.id])),
    new RegExp(`${shipped.id} +resumed +#2`),
  );
});

test("redeliver sends a failed callback again, by filter or by waiter", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const receiver = await startReceiver(() => (receiver.requests.length === 1 ? 410 : 200));
  t.after(() => receiver.close());
  const waiter = await createWaiter({
    match: { "event.id": "evt_1" },
    resume: { url: receiver.url },
  });
  const callbackIs = (status) =>
    eventually(async () => (await readWaiter(waiter.id)).callbacks[0]?.status === status);
  await deliver({ id: "evt_1" });
  await callbackIs("failed");
  assert.match(await succeeds(run(["callbacks", "--endpoint", id])), /failed .*410/);
  await pager.next(({ body }) => body.endpoint === id);
  assert.match(await succeeds(run(["overview", "--name", id])), /alerts firing: callbacks_failing/);

  assert.match(await fails(run(["redeliver"]), 2), /Give either a waiter/);
  const dryRun = await succeeds(run(["redeliver", "--endpoint", id, "--dry-run"]));
  assert.match(dryRun, /Would send 1 callback again/);
  assert.deepEqual(await json(run(["redeliver", "--endpoint", id, "--json"])), { redelivered: 1 });
  await callbackIs("accepted");
  assert.match(await succeeds(run(["redeliver", waiter.id])), /Sending 1 callback again/);
  await eventually(() => receiver.requests.length === 3);

  await callbackIs("accepted");
  const { deliveryId } = await readWaiter(waiter.id);
  const [ofDelivery, ofEndpoint] = await Promise.all([
    succeeds(run(["redeliver", deliveryId])),
    succeeds(run(["redeliver", "--endpoint", id])),
  ]);
  assert.match(ofDelivery, /Nothing to send: all of its callbacks were accepted/);
  assert.match(ofEndpoint, /Nothing to send: no failed or pending callback fits/);
  assert.match(await fails(run(["replay", deliveryId])), /No subscriber would take this event/);
});

test("redeliver says why a waiter or a delivery has nothing to send", async (t) => {
  const { run, createWaiter, deliver } = await setUp(t);
  const waiting = await createWaiter({ match: { "event.id": "evt_never" } });
  const polled = await createWaiter({ match: { "event.id": "evt_1" } });
  await deliver({ id: "evt_1" });
  for (const [id, reason] of [
    [waiting.id, /still waiting/],
    [polled.id, /no callback\. Its run reads the result itself/],
    [await deliver({ id: "evt_2" }), /is unmatched, and has no callback/],
  ]) {
    assert.match(await succeeds(run(["redeliver", id])), reason);
  }
});

test("callbacks cancel ends the callbacks that it is told to select", async (t) => {
  const { id, run, createWaiter, deliver } = await setUp(t);
  const receiver = await startReceiver(() => 503);
  t.after(() => receiver.close());
  await createWaiter({ match: { "event.id": "evt_1" }, resume: { url: receiver.url } });
  await deliver({ id: "evt_1" });

  assert.match(await fails(run(["callbacks", "cancel"]), 2), /Give --all/);
  const cancel = ["callbacks", "cancel", "--endpoint", id];
  assert.match(await succeeds(run(cancel)), /Cancelled 1 callback\n/);
  assert.deepEqual(await json(run([...cancel, "--json"])), { cancelled: 0 });
  const list = ["callbacks", "--endpoint", id, "--status", "cancelled"];
  assert.match(await succeeds(run(list)), /cancelled .*Cancelled on request/);
});

test("text from a payload cannot drive the terminal, and --json keeps it whole", async (t) => {
  const { id, run, start, createWaiter, deliver } = await setUp(t);
  const missed = await createWaiter({ match: { "event.note": "other" } });
  const resumed = await createWaiter({ match: { "event.note": HOSTILE }, context: HOSTILE });
  const event = { id: HOSTILE, note: HOSTILE, [HOSTILE]: 1 };
  const deliveryId = await deliver(event);

  const views = [
    ["deliveries", id],
    ["deliveries", deliveryId],
    ["waiters", id],
    ["waiters", resumed.id],
    ["explain", missed.id],
  ];
  for (const view of views.flatMap((args) => [args, [...args, "--json"]])) {
    const stdout = await succeeds(run(view));
    assert.match(stdout, /owned/, view.join(" "));
    assert.doesNotMatch(stdout, DRIVES_TERMINAL, view.join(" "));
  }
  const tail = start(["tail", id]);
  await tail.prints(/fake line/);
  assert.doesNotMatch(tail.output.stdout, DRIVES_TERMINAL);
  assert.doesNotMatch(await fails(run([HOSTILE]), 2), DRIVES_TERMINAL);
  assert.deepEqual((await json(run(["deliveries", deliveryId, "--json"]))).event, event);
});

test("the deployment comes from the environment or --env-file, and the local key goes to no other", async (t) => {
  const project = newProject(t);
  assert.match(await fails(project.run(["endpoints"])), /Set HOOKWAIT_URL/);

  project.write(
    "live.env",
    `\uFEFFHOOKWAIT_URL=${worker.url}/\r\nexport HOOKWAIT_API_KEY="${worker.apiKey}"\r\n`,
  );
  const wrongKey = { env: { HOOKWAIT_URL: worker.url, HOOKWAIT_API_KEY: "wrong" } };
  assert.match(await fails(project.run(["endpoints"], wrongKey)), /key/i);
  await succeeds(project.run(["endpoints", "--env-file", "live.env"], wrongKey));

  mkdirSync(project.path(".hookwait"));
  project.write(
    ".hookwait/dev.env",
    `HOOKWAIT_URL=http://127.0.0.1:1\nHOOKWAIT_API_KEY=${worker.apiKey}\n`,
  );
  const noKey = { env: { HOOKWAIT_URL: worker.url } };
  assert.match(await fails(project.run(["endpoints"], noKey)), /Set HOOKWAIT_API_KEY/);
});

test("a mistake in the arguments is named, and every command has help", async (t) => {
  const { run } = await setUp(t);
  assert.match(await fails(run(["explain"]), 2), /Missing <waiter>/);
  assert.match(
    await fails(run(["endpoints", "--jsno"]), 2),
    /--jsno.*\nSee `hookwait endpoints --help`/,
  );
  assert.match(await fails(run(["redeliver", "--all", "--endpoint", ""]), 2), /empty/);
  assert.match(await fails(run(["endpoints", "nowhere"])), /endpoint/i);
  assert.match(await succeeds(run(["--version"])), /^\d+\.\d+\.\d+/);

  const names = (await succeeds(run([]))).match(/(?<=^ {2})\w+/gm);
  assert.ok(names.includes("tail"));
  for (const name of names) {
    const help = await succeeds(run([name, "--help"]));
    assert.ok(help.startsWith(`Usage: hookwait ${name}`));
  }
});

test("reseal succeeds only once the Worker has the key that it is given", async (t) => {
  const own = await startWorker();
  t.after(() => own.stop());
  await own.api("PUT", "/endpoints/shop", { source: "stripe", secret: SECRET });
  const [old, HOOKWAIT_MASTER_KEY] = [own.vars.HOOKWAIT_MASTER_KEY, "n".repeat(40)];
  const { run } = newProject(t, { env: { HOOKWAIT_URL: own.url, HOOKWAIT_API_KEY: own.apiKey } });
  const reseal = (key) => run(["reseal"], { env: { HOOKWAIT_MASTER_KEY: key } });

  assert.match(await fails(reseal(undefined)), /Set HOOKWAIT_MASTER_KEY/);
  assert.match(await fails(reseal(HOOKWAIT_MASTER_KEY)), /can take 5 minutes/);
  assert.match(await succeeds(reseal(old)), /nothing moved/);
  await own.restart({ vars: { HOOKWAIT_MASTER_KEY, HOOKWAIT_MASTER_KEY_PREVIOUS: old } });
  assert.match(await succeeds(reseal(HOOKWAIT_MASTER_KEY)), /PREVIOUS can be deleted/);
});

test("waiters and explain show an approval, whose text cannot drive the terminal", async (t) => {
  const { id, run, createWaiter } = await setUp(t);
  await worker.api("DELETE", `/endpoints/${id}`);
  await worker.api("PUT", `/endpoints/${id}`, { source: "approval" });
  const waiter = await createWaiter({ approval: { title: "Ship\u202e?", choices: ["yes", "no"] } });

  assert.match(await succeeds(run(["waiters", id])), /an answer to "Ship\\u202e\?"/);
  const shown = await succeeds(run(["waiters", waiter.id]));
  assert.match(shown, /^Approval +Ship\\u202e\?\nChoices +yes, no\nURL +http\S+\/approvals\//m);
  assert.match(await succeeds(run(["explain", waiter.id])), /Nobody has answered yet/);
});

test("keys makes a key that sees its scope alone, lists it and deletes it", async (t) => {
  const { id, run } = await setUp(t);
  const other = await setUp(t);
  const made = await run(["keys", "create", "support", "--role", "read", "--endpoint", id]);
  assert.match(made.stdout, /^hwk_\w+\n$/);
  const asSupport = (args) => run(args, { env: { HOOKWAIT_API_KEY: made.stdout.trim() } });

  assert.match(await succeeds(asSupport(["keys", "current"])), new RegExp(`Scope +${id}`));
  const [only, ...rest] = await json(asSupport(["endpoints", "--json"]));
  assert.deepEqual([only.declaredId, rest], [id, []]);
  assert.match(only.url, /\/\[hidden\]$/);
  assert.match(await fails(asSupport(["endpoints", other.id])), /No endpoint/);

  const [keyId] = (await succeeds(run(["keys"]))).match(/^key_\w+(?= +support +read )/m);
  await succeeds(run(["keys", "delete", keyId]));
  assert.match(await fails(asSupport(["keys", "current"])), /has been deleted/);
});

test("search finds a customer's records, and erase takes them only with --yes", async (t) => {
  const { id, run, deliver, createWaiter } = await setUp(t);
  const email = `zoë@${id}.example`;
  const waiter = await createWaiter({ match: { "event.to": "nobody" }, context: { email } });
  const delivery = await deliver({ id: "evt_1", to: email, note: HOSTILE });

  const table = await succeeds(run(["search", email.toUpperCase()]));
  assert.match(
    table,
    new RegExp(`${delivery} +${id} +unmatched +event.to +${email}\n.*${waiter.id}`),
  );
  const where = ["deliveries", id, "--where", `event.to == '${email}'`];
  assert.match(await succeeds(run(where)), new RegExp(delivery));
  const mistake = await fails(run(["deliveries", "ord_81"]));
  assert.match(mistake, /hookwait search/);
  assert.doesNotMatch(mistake, /PUT/);

  const erase = ["erase", "--value", email];
  const named = await deliver({ id: "evt_2", to: `Zoë <${email}>` });
  const counts = { erased: 1, stillNeeded: 1, nearMatches: 1 };
  assert.deepEqual(await json(run([...erase, "--json"])), counts);
  assert.match(
    await fails(run([...erase, "--yes"])),
    /leaves 1 record with the value inside a longer text.*1 record must stay/s,
  );
  await worker.api("DELETE", `/deliveries/${named}`);
  await worker.api("POST", `/waiters/${waiter.id}/cancel`);
  await succeeds(run(["erase", waiter.id, "--yes"]));
  assert.deepEqual(await json(run(["search", email, "--json"])), []);
});

test("erase says what goes with a replay, and how to get past a pending callback", async (t) => {
  const { id, run, deliver } = await setUp(t);
  const receiver = await startReceiver(() => 503);
  t.after(() => receiver.close());
  const subscribers = [{ id: "ledger", url: receiver.url }];
  const original = await deliver({ id: "evt_1" });
  await worker.api("PUT", `/endpoints/${id}`, { source: "stripe", subscribers });
  const { deliveryId } = (await worker.api("POST", `/deliveries/${original}/replay`)).body;

  const { stdout, stderr } = await run(["erase", deliveryId]);
  assert.equal(stdout, `Would erase ${deliveryId} and its original ${original}\n`);
  assert.match(stderr, /still being sent to 1 subscriber.*--cancel-callbacks/);
  assert.match(await fails(run(["erase", deliveryId, "--yes"])), /--cancel-callbacks/);
  await succeeds(run(["erase", deliveryId, "--yes", "--cancel-callbacks"]));
  assert.equal((await worker.api("GET", `/deliveries/${original}`)).status, 404);
});

test("a command loads no other command, and no package", async (t) => {
  const hook = `import { registerHooks } from "node:module";
    registerHooks({ load: (url, context, next) => (console.error(url), next(url, context)) });`;
  const watching = ["--import", `data:text/javascript,${encodeURIComponent(hook)}`];
  const cli = [process.execPath, ...watching, join(ROOT, "dist/cli/main.js")];
  const { stderr } = await newProject(t, { cli }).run(["keys", "--help"]);
  assert.deepEqual(stderr.match(/(?<=cli\/commands\/|node_modules\/).*/g), ["index.js", "keys.js"]);
});
