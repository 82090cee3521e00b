/** The examples of docs/guides, on wrangler's local Workflows engine. */

import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { after, describe, test } from "node:test";
import { sign as signAsGitHub } from "@octokit/webhooks-methods";
import { configure } from "hookwait";
import { Webhook } from "standardwebhooks";
import { progressRoute } from "../../examples/http/progress.ts";
import { eventually, sendStripe, startReceiver } from "../e2e/support/index.mjs";
import { newOrder, STRIPE_SECRET } from "./support/rig.mjs";
import { startWorkflows } from "./support/workflows-server.mjs";

const SECRET = `whsec_${randomBytes(24).toString("base64")}`;

/** The payments that Stripe's API calls successful. */
const succeeded = new Set();
const stripeApi = await startReceiver(({ path, text }) => {
  const id = path.split("/")[3] ?? `pi_${new URLSearchParams(text).get("metadata[orderId]")}`;
  const status = succeeded.has(id) ? "succeeded" : "requires_action";
  return { body: JSON.stringify({ id, status }) };
});
const replicateApi = await startReceiver(() => ({ body: "{}" }));
const app = await startReceiver();

const { hookwait, rig, control, outputOf, restart, close } = await startWorkflows(
  "tests/engines/support/examples-worker.mjs",
  { purchase: "Purchase", image: "SingleImage", images: "ImageBatch", gate: "DeployGate" },
  {
    APP_URL: app.url,
    REPLICATE_MOCK_URL: replicateApi.url,
    STRIPE_MOCK_PORT: new URL(stripeApi.url).port,
  },
);
after(() => Promise.all([close(), stripeApi.close(), replicateApi.close(), app.close()]));

// The progress route does not go through the rig, which therefore sees only the runs' requests.
configure({ baseURL: hookwait.url, accessToken: hookwait.apiKey });
const stripe = await rig.api("GET", "/endpoints/stripe");
const github = await rig.api("PUT", "/endpoints/github", { source: "github", secret: SECRET });
await rig.api("PUT", "/endpoints/replicate", { source: "replicate", secret: SECRET });

const peek = (id) => rig.api("GET", `/waiters/${id}?peek=true`);
const mailsTo = (to) => app.requests.filter(({ body }) => body.to === to).map((it) => it.body.text);
const nextMailTo = async (to) => (await app.next(({ body }) => body.to === to)).body.text;
const linkIn = (mail) => mail.match(/http\S+$/)[0];

async function deliver(url, body, headers) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body,
  });
  assert.equal(response.status, 200, await response.text());
}

/** Opens an approval's page and sends its form, as a browser does. Gives the page. */
async function answer(link, fields) {
  const page = await (await fetch(link)).text();
  assert.ok(page.includes(`value="${fields.choice}"`), page);
  const response = await fetch(link, {
    method: "POST",
    headers: { "sec-fetch-site": "same-origin" },
    body: new URLSearchParams(fields),
    redirect: "manual",
  });
  assert.equal(response.status, 303, await response.text());
  return page;
}

describe("the checkout", { concurrency: true }, () => {
  /** Starts a purchase, and returns once the customer has its confirmation. */
  async function purchase(options) {
    const order = newOrder("1d");
    const { orderId } = order;
    const [email, paymentId] = [`${orderId}@example.com`, `pi_${orderId}`];
    await control("PURCHASE", "create", orderId, { ...order, email, ...options });
    const link = linkIn(await nextMailTo(email));

    async function send(type, object) {
      const event = { id: `evt_${randomUUID()}`, type, data: { object } };
      const { status, text } = await sendStripe(stripe.url, STRIPE_SECRET, event);
      assert.equal(status, 200, text);
    }
    const intent = { id: paymentId, metadata: { orderId } };
    return {
      orderId,
      email,
      paymentId,
      link,
      pay: () => send("payment_intent.succeeded", intent),
      fail: () => send("payment_intent.payment_failed", intent),
      refund: () => send("charge.refunded", { id: "ch_1", payment_intent: paymentId }),
      cancel: () => answer(link, { choice: "Cancel my order" }),
      outcome: () => outputOf("PURCHASE", orderId),
      /** The last word of the path of each POST to Stripe. */
      stripeCalls: () =>
        stripeApi.requests
          .filter(({ method, path, text }) => method === "POST" && (path + text).includes(orderId))
          .map(({ path }) => path.split("/").at(-1)),
      statuses: async () => (await rig.waitersFor(orderId)).map(({ status }) => status).sort(),
    };
  }

  test("a payment ends the other waits, with no reminder", async () => {
    const order = await purchase({ refundWithin: "1s" });
    await order.pay();
    assert.equal(await order.outcome(), "paid");
    assert.deepEqual(await order.statuses(), ["cancelled", "resumed"]);
    await eventually(async () => /Withdrawn/.test(await (await fetch(order.link)).text()));
    assert.equal(mailsTo(order.email).length, 1);
    assert.deepEqual(order.stripeCalls(), ["payment_intents"]);
  });

  test("a failure that comes first wins over a payment", async () => {
    const order = await purchase();
    await order.fail();
    await order.pay();
    assert.equal(await order.outcome(), "failed");
  });

  test("the customer's click cancels the payment", async () => {
    const order = await purchase();
    await order.cancel();
    assert.equal(await order.outcome(), "cancelled");
    assert.deepEqual(await order.statuses(), ["cancelled", "cancelled"]);
    assert.deepEqual(order.stripeCalls(), ["payment_intents", "cancel"]);
  });

  test("a click that beats the webhook of a payment gives the money back", async () => {
    const order = await purchase();
    succeeded.add(order.paymentId);
    await order.cancel();
    assert.equal(await order.outcome(), "cancelled");
    assert.deepEqual(order.stripeCalls(), ["payment_intents", "refunds"]);
  });

  test("with no outcome in time, the payment is cancelled", async () => {
    const order = await purchase({ payWithin: "1s" });
    assert.equal(await order.outcome(), "expired");
    assert.deepEqual(order.stripeCalls(), ["payment_intents", "cancel"]);
  });

  test("the reminder leaves the wait alive, and a replay does not repeat it", async () => {
    const order = await purchase({ remindAfter: "1s" });
    const reminder = await nextMailTo(order.email);
    assert.match(reminder, /not arrived/);
    assert.equal(linkIn(reminder), order.link);
    assert.deepEqual(await order.statuses(), ["waiting", "waiting"]);

    await order.pay();
    await rig.suspended(order.paymentId);
    await restart("PURCHASE", order.orderId);
    await order.refund();
    assert.equal(await order.outcome(), "refunded");
    assert.equal(mailsTo(order.email).length, 2);
    assert.deepEqual(order.stripeCalls(), ["payment_intents"]);
  });

  test("a refund that comes before its waiter is made is still taken", async () => {
    const order = await purchase();
    rig.intercept(
      ({ text }) => text.includes("charge.refunded") && text.includes(order.paymentId),
      (create) => order.refund().then(create),
    );
    await order.pay();
    assert.equal(await order.outcome(), "refunded");
  });
});

/** Sends what Replicate would to the URL that the prompt's job was given. */
function reportOn(prompt, fields) {
  const { webhook } = replicateApi.requests.find(({ body }) => body.input.prompt === prompt).body;
  const [id, now, body] = [randomUUID(), new Date(), JSON.stringify(fields)];
  return deliver(webhook, body, {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now / 1000)),
    "webhook-signature": new Webhook(SECRET).sign(id, now, body),
  });
}

test("a job's own URL passes over its progress, and resumes its run at the end", async () => {
  const [prompt, output] = ["A harbour", ["https://example.com/harbour.webp"]];
  await control("IMAGE", "create", "harbour", { prompt });
  await replicateApi.next(({ body }) => body.input.prompt === prompt);
  await reportOn(prompt, { status: "processing" });
  await reportOn(prompt, { status: "succeeded", output });
  assert.deepEqual(await outputOf("IMAGE", "harbour"), output);
});

test("twenty jobs show their progress as it comes, and wake their run once", async () => {
  const prompts = Array.from({ length: 20 }, (_, index) => `A lighthouse, take ${index}`);
  await control("IMAGES", "create", "lighthouses", { prompts });
  const { waiterIds } = (await app.next(({ path }) => path === "/batches")).body;

  const jobs = prompts.map((prompt, index) => {
    const report = (fields) => reportOn(prompt, fields);
    return { id: waiterIds[index], report, urls: [`https://example.com/${index}.webp`] };
  });
  function watch({ id }, query = "") {
    const { body } = progressRoute(new Request(`https://example.com/progress${query}`), id);
    return createInterface(Readable.fromWeb(body))[Symbol.asyncIterator]();
  }
  const rest = (lines) => Array.fromAsync(lines, (line) => JSON.parse(line));

  const [groupId] = await eventually(async () => {
    const { memberOf } = await peek(jobs[0].id);
    return memberOf?.length > 0 && rig.isAwaited(memberOf[0]) && memberOf;
  });
  const ids = [groupId, ...waiterIds];
  const requestsOfRun = () =>
    rig.requests.filter(({ path }) => ids.some((id) => path.includes(id)));
  const whenAsleep = requestsOfRun().length;

  // Each report is on the page before the next is sent.
  const [failing, silent, last, ...others] = jobs;
  await Promise.all(
    [last, ...others].map(async (job) => {
      job.page = watch(job);
      for (const [index, status] of ["starting", "processing"].entries()) {
        const logs = `${job.id} is ${status}`;
        await job.report({ status, logs });
        assert.deepEqual(JSON.parse((await job.page.next()).value), { n: index + 1, status, logs });
      }
    }),
  );
  async function finish(job) {
    await job.report({ status: "succeeded", output: job.urls });
    assert.deepEqual(await rest(job.page), [{ n: 3, status: "succeeded" }]);
  }
  await Promise.all(others.map(finish));
  await failing.report({ status: "failed", error: "Out of memory" });
  await rig.api("POST", `/waiters/${silent.id}/cancel`);
  assert.equal((await peek(groupId)).status, "waiting");
  assert.equal(requestsOfRun().length, whenAsleep);

  await finish(last);
  assert.deepEqual(await outputOf("IMAGES", "lighthouses"), [
    { error: "Out of memory" },
    { error: "WebhookWaiterCancelledError" },
    ...[last, ...others].map(({ urls }) => ({ urls })),
  ]);
  const wakes = (await Promise.all(ids.map(peek))).map(({ callbacks }) => callbacks.length);
  assert.deepEqual(wakes, [1, ...jobs.map(() => 0)]);
  assert.equal(replicateApi.requests.filter(({ text }) => text.includes("lighthouse")).length, 20);
  assert.deepEqual(await rest(watch(last, "?after=2")), [{ n: 3, status: "succeeded" }]);
});

describe("the deploy gate", { concurrency: true }, () => {
  const repository = "acme/shop";

  function newCommit() {
    const sha = randomBytes(20).toString("hex");
    const [author, approver] = [`author-${sha}@example.com`, `approver-${sha}@example.com`];
    return {
      sha,
      author,
      approver,
      open: () => control("GATE", "create", sha, { repository, sha, author, approver }),
      /** Completes a run of a check, and gives that run's URL. */
      async check(name, conclusion) {
        const html_url = `https://example.com/runs/${randomUUID()}`;
        const body = JSON.stringify({
          action: "completed",
          repository: { full_name: repository },
          check_run: { name, head_sha: sha, conclusion, html_url },
        });
        await deliver(github.url, body, {
          "x-github-event": "check_run",
          "x-github-delivery": randomUUID(),
          "x-hub-signature-256": await signAsGitHub(SECRET, body),
        });
        return html_url;
      },
      /** Returns once the run is asleep on a live waiter for the check. */
      awaits: (name) =>
        eventually(async () =>
          (await rig.api("GET", "/endpoints/github/waiters")).data.some(
            ({ id, status, match }) =>
              status === "waiting" &&
              match["event.check_run.head_sha"] === sha &&
              match["event.check_run.name"] === name &&
              rig.isAwaited(id),
          ),
        ),
      deploys: () =>
        app.requests.filter(({ path, body }) => path === "/deploys" && body.sha === sha),
    };
  }

  test("a failed check holds it until it is run again, and then a person approves", async () => {
    const commit = newCommit();
    const lint = await commit.check("lint", "success");
    await commit.open();
    await Promise.all([commit.awaits("test"), commit.awaits("build")]);
    const failure = await commit.check("test", "failure");
    const build = await commit.check("build", "success");
    assert.equal(await nextMailTo(commit.author), `Run test again: ${failure}`);

    await commit.awaits("test");
    await newCommit().check("test", "success");
    assert.deepEqual(mailsTo(commit.approver), []);
    const rerun = await commit.check("test", "success");

    const link = linkIn(await nextMailTo(commit.approver));
    assert.deepEqual(commit.deploys(), []);
    const page = await answer(link, { choice: "approve", comment: "Ship it" });
    assert.ok(page.includes(`Deploy ${commit.sha.slice(0, 7)}`));
    assert.deepEqual(await outputOf("GATE", commit.sha), {
      isDeployed: true,
      runs: [lint, rerun, build],
      comment: "Ship it",
    });
    assert.equal(mailsTo(commit.author).length, 1);
    assert.equal(commit.deploys().length, 1);
  });

  test("only the newest of the earlier results counts, and a rejection deploys nothing", async () => {
    const commit = newCommit();
    const lint = await commit.check("lint", "success");
    await commit.check("test", "failure");
    const rerun = await commit.check("test", "success");
    await commit.check("build", "success");
    const failure = await commit.check("build", "failure");
    await commit.open();

    await commit.awaits("build");
    const build = await commit.check("build", "success");
    await answer(linkIn(await nextMailTo(commit.approver)), { choice: "reject" });
    const { isDeployed, runs } = await outputOf("GATE", commit.sha);
    assert.deepEqual({ isDeployed, runs }, { isDeployed: false, runs: [lint, rerun, build] });
    assert.deepEqual(mailsTo(commit.author), [`Run build again: ${failure}`]);
    assert.deepEqual(commit.deploys(), []);
  });
});
