import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Webhook } from "standardwebhooks";
import {
  eventually,
  freePort,
  sendStripe,
  startReceiver,
  startWorker,
} from "../e2e/support/index.mjs";
import { fails, newProject, succeeds } from "./support/project.mjs";

const SECRET = "whsec_listen";
const hanging = () => new Promise(() => {});

/** A deployment of the test's own, an app that answers as `handler` says, and a listener between them. */
async function setUp(t, handler) {
  const [worker, app] = await Promise.all([startWorker(), startReceiver(handler)]);
  const env = { HOOKWAIT_URL: worker.url, HOOKWAIT_API_KEY: worker.apiKey };
  const project = newProject(t, { env });
  t.after(() => Promise.all([worker.stop(), app.close()]));
  const api = async (...request) => (await worker.api(...request)).body;
  const { url } = await api("PUT", "/endpoints/shop", { source: "stripe", secret: SECRET });
  const deliver = (event) => sendStripe(url, SECRET, { id: crypto.randomUUID(), ...event });
  const callbacks = async () => (await api("GET", "/callbacks?page[size]=100")).data;
  return {
    ...project,
    worker,
    app,
    api,
    deliver,
    callbacks,
    listen: (to = app.url, ...more) =>
      project.start(["listen", "laptop", "--forward-to", to, ...more]),
    /** Resumes `count` waiters whose target is the relay, and gives their ids. */
    async resume(count, path = "/resume") {
      const order = crypto.randomUUID();
      const body = { match: { "event.order": order }, resume: { relay: "laptop", path } };
      const ids = [];
      while (ids.length < count) ids.push((await api("POST", "/endpoints/shop/waiters", body)).id);
      await deliver({ order });
      return ids;
    },
    allAccepted: (count) =>
      eventually(async () => {
        const all = await callbacks();
        return all.length === count && all.every(({ status }) => status === "accepted");
      }),
  };
}

/** Each waiter must have been answered, and its repeats must carry the first attempt's id and body. */
function assertAllArrived(requests, ids) {
  const byWaiter = Map.groupBy(requests, ({ body }) => body.waiterId);
  assert.deepEqual([...byWaiter.keys()].sort(), ids.toSorted());
  for (const attempts of byWaiter.values()) {
    assert.ok(attempts.some(({ isAnswered }) => isAnswered));
    const versions = attempts.map(({ headers, text }) => `${headers["webhook-id"]} ${text}`);
    assert.equal(new Set(versions).size, 1);
  }
}

/** A handler that holds every request until it is opened. */
function gate() {
  const handler = (request) => {
    request.isAnswered = handler.isOpen;
    return handler.isOpen ? 204 : hanging();
  };
  return handler;
}

describe("hookwait listen", { concurrency: true }, () => {
  test("when the server is killed mid-flight, it reconnects by itself and nothing is lost", async (t) => {
    const handler = gate();
    const { worker, app, listen, resume, allAccepted } = await setUp(t, handler);
    const listener = listen();
    const ids = await resume(20);
    await eventually(() => app.requests.length >= 20);
    await worker.kill();
    await listener.prints(/Lost the connection to hookwait .* Still trying/);
    handler.isOpen = true;
    await worker.restart();
    ids.push(...(await resume(5)));
    await allAccepted(25);
    assertAllArrived(app.requests, ids);
    assert.equal(listener.output.stderr.match(/Listening to laptop/g).length, 2);
  });

  test("when it is killed mid-flight, the next listener gets what it held and what came since", async (t) => {
    const handler = gate();
    const { app, listen, resume, allAccepted } = await setUp(t, handler);
    const first = listen();
    const ids = await resume(20);
    await eventually(() => app.requests.length >= 20);
    await first.stop("SIGKILL");
    handler.isOpen = true;
    ids.push(...(await resume(5)));
    listen();
    await allAccepted(25);
    assertAllArrived(app.requests, ids);
  });

  test("it forwards a signed callback, shows it, and finishes it before it stops", async (t) => {
    const held = Promise.withResolvers();
    const { worker, app, listen, resume, callbacks, allAccepted } = await setUp(
      t,
      () => held.promise,
    );
    const listener = listen(`${app.url.replace("http://", "")}/api/`);
    const [id] = await resume(1, "/resume?token=hidden");
    const { path, text, headers } = await app.next();
    assert.equal(path, "/api/resume?token=hidden");
    assert.equal(Number(headers["content-length"]), Buffer.byteLength(text));
    assert.equal(new Webhook(worker.callbackSecret).verify(text, headers).waiterId, id);

    const stopped = listener.stop("SIGINT");
    await callbacks();
    held.resolve(204);
    const lines = (await succeeds(stopped)).trim().split("\n");
    const shown = lines.map((line) => line.replace(/^\S+ +/, "").replace(/\d+ ms/, "1 ms"));
    assert.deepEqual(shown, [
      `-->  waiter.resumed  ${id}  [${headers["webhook-id"]}]`,
      `<--  204  POST ${app.url}/api/resume  1 ms  [${headers["webhook-id"]}]`,
    ]);
    await allAccepted(1);
  });

  test("it reports an app that is down or busy, and follows a redirect only within its origin", async (t) => {
    const { app: elsewhere, listen, resume, callbacks } = await setUp(t);
    const port = await freePort();
    const listener = listen(`http://127.0.0.1:${port}`, "--json");
    const [id] = await resume(1);
    const [line] = await listener.prints(/^\{.*\}$/m);
    const { type, for: subjects, error } = JSON.parse(line);
    assert.deepEqual([type, subjects, error], ["waiter.resumed", [id], "ECONNREFUSED"]);

    const answers = [
      { status: 307, headers: { location: elsewhere.url } },
      { status: 308, headers: { location: "/moved" } },
      { status: 503, headers: { "retry-after": "600" } },
    ];
    const app = await startReceiver(() => answers.shift(), { port });
    t.after(app.close);
    await listener.prints(/"status":307/);
    await eventually(async () => {
      const [{ lastError, nextAttemptAt }] = await callbacks();
      return /503/.test(lastError) && Date.parse(nextAttemptAt) > Date.now() + 500_000;
    });
    assert.deepEqual([elsewhere.requests, app.requests.at(-1).path], [[], "/moved"]);
  });

  test("it serves a subscriber of the endpoints file, and stops for a key or an address that is wrong", async (t) => {
    const { app, api, run, write, listen, deliver } = await setUp(t);
    const subscribers = [{ id: "mirror", relay: "laptop", path: "/events" }];
    write(
      "hookwait.endpoints.jsonc",
      JSON.stringify({ endpoints: { shop: { source: "stripe", subscribers } } }),
    );
    await succeeds(run(["apply"]));
    await deliver({ note: "first" });
    assert.match(
      await succeeds(run(["callbacks", "--destination", "relay:laptop"])),
      /pending +relay:laptop +mirror/,
    );
    await listen().prints(/--> +delivery +mirror/);
    assert.equal((await app.next()).body.output.event.note, "first");

    const { key } = await api("POST", "/keys", { name: "other", role: "listen", relay: "other" });
    const args = ["listen", "laptop", "--forward-to"];
    assert.match(
      await fails(run([...args, app.url], { env: { HOOKWAIT_API_KEY: key } })),
      /^Error: .*key/m,
    );
    assert.match(await fails(run([...args, "3000"]), 2), /--forward-to must look like/);
    assert.match(await fails(run(["listen", "laptop"]), 2), /Give --forward-to/);
  });
});
