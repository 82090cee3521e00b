import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { connect, post } from "./providers/provider.mjs";
import { adyenItem } from "./providers/senders/payments.mjs";
import { senders } from "./providers/senders.mjs";
import { deploy, payment } from "./support/deployment.mjs";

const MIB = 1024 * 1024;
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const app = await deploy();
const eventOf = async (waiter) => (await app.read(waiter)).result?.output.event;
const statuses = (...waiters) => Promise.all(waiters.map(app.statusOf));

/** The event that a waiter for `match` is resumed with, once `source` has sent `message`. */
async function received(source, match, message) {
  const provider = await connect(app, source);
  const waiter = await provider.endpoint.create({ match });
  await provider.deliver(message);
  return eventOf(waiter);
}

describe("bodies as they really arrive", { concurrency: true }, () => {
  test("a 64-bit id matches by every digit, and reaches the callback unchanged", async () => {
    const [shopify, receiver] = [await connect(app, "shopify"), await app.receiver()];
    const waitFor = (id) =>
      shopify.endpoint.create({ match: { "event.id": id }, resume: { url: receiver.url } });
    const waiters = [await waitFor("1152921506151679042"), await waitFor("1152921506151679000")];
    await shopify.deliver({ body: '{"id":1152921506151679042}' });
    assert.deepEqual(await statuses(...waiters), ["resumed", "waiting"]);
    assert.ok((await receiver.next()).text.includes('{"id":1152921506151679042}'));
  });

  test("the number 42 matches metadata's text", async () => {
    const event = payment("42");
    const match = { "event.data.object.metadata.orderId": 42 };
    assert.deepEqual(await received("stripe", match, { event }), event);
  });

  test("an event without the metadata is accepted and matches nothing", async () => {
    const { endpoint } = await connect(app, "stripe");
    const waiter = await endpoint.waitFor("o-1");
    await app.deliveryWithStatus(await endpoint.deliver(payment(undefined)), "unmatched");
    assert.equal(await app.statusOf(waiter), "waiting");
  });

  const gzip = { "content-encoding": "gzip" };
  const bodies = [
    ["a byte order mark", { body: '\ufeff{"id":"a"}' }, {}],
    [
      "an escape that re-serialising would change",
      { body: '{"id":"a", "t":"\\u001B"}' },
      { t: "\x1b" },
    ],
    ["half an emoji", { body: '{"id":"a","t":"\\ud83d"}' }, { t: "\ud83d" }],
    ["Latin-1", { body: Buffer.from('{"id":"a","t":"é"}', "latin1") }, { t: "\ufffd" }],
    ["gzip", { body: gzipSync('{"id":"a"}'), headers: gzip }, {}],
    [
      "JSON labelled as text",
      { body: '{"id":"a"}', headers: { "content-type": "text/plain" } },
      {},
    ],
    ["JSON labelled as a form", { body: '{"id":"a"}', headers: FORM }, {}],
    ["a form", { body: "id=a&n=1&n=2", headers: FORM }, { n: ["1", "2"] }],
  ];
  for (const [name, message, fields] of bodies) {
    test(`${name} is verified as sent, and matches`, async () => {
      const event = await received("shopify", { "event.id": "a" }, message);
      assert.deepEqual(event, { id: "a", ...fields });
    });
  }

  test("gzip is inflated only up to the limit", async () => {
    const shopify = await connect(app, "shopify");
    const response = await shopify.send({ body: gzipSync(" ".repeat(6 * MIB)), headers: gzip });
    assert.equal(response.status, 413);
  });

  test("GitHub's form holds the event, and + is a space", async () => {
    const message = { body: "payload=%7B%22a%22%3A%22b+c%22%7D", headers: FORM };
    assert.deepEqual(await received("github", { "event.a": "b c" }, message), { a: "b c" });
  });

  test("XML, or nothing, is recorded as text", async () => {
    const zendesk = await connect(app, "zendesk");
    for (const body of ["<ticket/>", ""]) {
      const id = await zendesk.deliver({ body, headers: { "content-type": "text/xml" } });
      assert.equal((await app.get(`/deliveries/${id}`)).event, body);
    }
  });

  test("a secret pasted with a newline is trimmed", async () => {
    const github = await connect(app, "github", senders.github, { secret: "pasted-secret\r\n" });
    assert.match(await github.deliver({ key: "pasted-secret", event: {} }), /^whd_/);
  });

  test("a retry with the same id and a fresh time is a duplicate", async () => {
    const stripe = await connect(app, "stripe");
    const event = payment("o-1");
    const first = await stripe.deliver({ event, ms: Date.now() - 60_000 });
    assert.equal(await stripe.deliver({ event: { ...event, pending_webhooks: 1 } }), first);
  });

  for (const [source, bytes] of [
    ["github", 500_000],
    ["deepgram", 3 * MIB],
  ]) {
    test(`${source}'s ${bytes} bytes reach the callback whole`, async () => {
      const [provider, receiver] = [await connect(app, source), await app.receiver()];
      await provider.endpoint.create({ match: { "event.id": "a" }, resume: { url: receiver.url } });
      const event = { text: "wörd ".repeat(bytes / 6), id: "a" };
      await provider.deliver({ event });
      assert.ok(app.verified(await receiver.next()).output.event.text === event.text);
    });
  }

  test("behind a proxy, a signed URL is checked against PUBLIC_URL", async (t) => {
    const origin = "https://hooks.example.com";
    const proxied = await deploy({ vars: { PUBLIC_URL: origin } }, t);
    const inner = (url) => url.replace(origin, proxied.worker.url);
    const check = async (source) => {
      const provider = await connect(proxied, source);
      const url = `${provider.endpoint.url}?a=b%20c`;
      const signedFor = async (signedUrl) => {
        const request = await provider.request({ url: signedUrl, event: { id: "a" } });
        return (await post({ ...request, url: inner(url) })).status;
      };
      assert.deepEqual([await signedFor(url), await signedFor(inner(url))], [200, 400], source);
    };
    await Promise.all(["square", "twilio", "hubspot"].map(check));
  });
});

describe("progress reports to a waiter's own URL", { concurrency: true }, () => {
  const cases = [
    ["replicate", "status", ["starting", "processing", "succeeded"]],
    ["replicate", "status", ["processing", "failed"]],
    ["twilio", "MessageStatus", ["queued", "sent", "delivered"]],
  ];
  for (const [source, field, reports] of cases) {
    test(`${source}: ${reports.join(", ")} resumes on the last`, async () => {
      const provider = await connect(app, source);
      const waiter = await provider.endpoint.create();
      for (const status of reports) {
        await provider.deliver({ url: waiter.url, event: { id: "same", [field]: status } });
      }
      assert.equal((await eventOf(waiter))[field], reports.at(-1));
    });
  }

  test("a waiter's own filter replaces the default", async () => {
    const replicate = await connect(app, "replicate");
    const waiter = await replicate.endpoint.create({ filter: "event.status == 'processing'" });
    await replicate.deliver({ url: waiter.url, event: { status: "processing" } });
    assert.equal(await app.statusOf(waiter), "resumed");
  });
});

describe("batches", { concurrency: true }, () => {
  const batch = (...events) => ({ body: JSON.stringify({ events }) });
  const paid = { id: "EV1", payment: "PM1", action: "paid_out" };
  const failed = { id: "EV2", payment: "PM2", action: "failed" };

  test("each element is a delivery, whatever its kind, and no match mixes two", async () => {
    const provider = await connect(app, "gocardless");
    const waitFor = (id, action) =>
      provider.endpoint.create({ match: { "event.payment": id, "event.action": action } });
    const waiters = [
      await waitFor("PM1", "paid_out"),
      await waitFor("PM2", "failed"),
      await waitFor("PM2", "paid_out"),
    ];
    const first = await provider.deliver(batch(paid, { kind: "new" }, 7, failed));
    assert.deepEqual(await Promise.all(waiters.map(eventOf)), [paid, failed, undefined]);
    assert.equal((await provider.endpoint.deliveries()).length, 4);
    assert.deepEqual((await app.get(`/deliveries/${first}`)).event, paid);
  });

  test("each element is a duplicate or not by itself", async () => {
    const provider = await connect(app, "gocardless");
    const first = await provider.deliver(batch(paid));
    assert.equal(await provider.deliver(batch(paid, failed, failed, paid)), first);
    const copies = (await provider.endpoint.deliveries()).map((it) => [
      it.externalDeliveryId,
      it.copies,
    ]);
    assert.deepEqual(Object.fromEntries(copies), { EV1: 3, EV2: 2 });
  });

  test("the last of a thousand elements resumes its waiter", async () => {
    const events = Array.from({ length: 1000 }, (_, n) => ({ sg_event_id: `e${n}`, n }));
    const event = await received("sendgrid", { "event.n": 999 }, { body: JSON.stringify(events) });
    assert.deepEqual(event, events.at(-1));
  });

  test("an unsigned item among Adyen's refuses them all", async () => {
    const adyen = await connect(app, "adyen");
    const notificationItems = [
      adyenItem(adyen.key, "P1"),
      adyenItem("", "P2", { additionalData: {} }),
    ];
    const response = await adyen.send({ body: JSON.stringify({ notificationItems }) });
    assert.equal(response.status, 400);
    assert.deepEqual(await adyen.endpoint.deliveries(), []);
  });

  test("WhatsApp's second status is matched at index 0", async () => {
    const envelope = (...statuses) => ({ entry: [{ changes: [{ value: { statuses } }] }] });
    const [sent, read] = [
      { id: "m1", status: "sent" },
      { id: "m1", status: "read" },
    ];
    const match = { "event.entry.0.changes.0.value.statuses.0.status": "read" };
    const event = await received("whatsapp", match, { event: envelope(sent, read) });
    assert.deepEqual(event, envelope(read));
  });
});
