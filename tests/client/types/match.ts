/** Compiled, never run. A line under `@ts-expect-error` must fail, and no other may. */

import type { WebhookEvent, WorkflowRunEvent } from "@octokit/webhooks-types";
import { idempotencyKeys, type RunWebhooks, webhooks } from "hookwait";
import type Stripe from "stripe";
import { same } from "./same.ts";

const { define } = webhooks.endpoint;
const { create, wait } = webhooks.waiter;
const stripe = define({ id: "stripe", source: webhooks.stripe<Stripe.Event>() });
const github = define({ id: "github", source: webhooks.github<WebhookEvent>() });
const untyped = define({ id: "untyped", source: webhooks.standardWebhooks() });
const plainStripe = define({ id: "plain", source: webhooks.stripe() });
declare const id: string;
declare const maybe: string | undefined;
declare const run: RunWebhooks;

// Narrowing

const paid = await create(stripe, {
  match: { "event.type": "payment_intent.succeeded", "event.data.object.metadata.orderId": id },
  timeout: "1h",
  lookback: "10m",
  idempotencyKey: idempotencyKeys.create(id, { scope: "global" }),
});
await run.waiter.create(stripe, {
  match: { "event.data.object.metadata.orderId": id },
  after: (await wait(paid).unwrap()).deliveryId,
  pick: "latest",
});
same<Stripe.PaymentIntentSucceededEvent>()((await wait(paid).unwrap()).event);
same<Stripe.PaymentIntentSucceededEvent>()((await run.waiter.wait(paid).unwrap()).event);

const settled = await run.waiter.create(stripe, {
  match: { "event.data.object.metadata.orderId": id },
  filter: "event.type in ['payment_intent.succeeded', 'payment_intent.payment_failed']",
});
same<Stripe.PaymentIntent>()((await wait(settled).unwrap()).event.data.object);

const either = await create(stripe, {
  filter:
    "event.type == 'charge.failed' && event.data.object.amount > 5 || event.type == 'invoice.paid'",
});
same<"charge.failed" | "invoice.paid">()((await wait(either).unwrap()).event.type);

for (const waiter of [
  await create(stripe, { filter: "event.type != 'invoice.paid'" }),
  await create(stripe, { filter: "event.type not in ['invoice.paid']" }),
  await create(stripe, { filter: "event.type == 'invoice.paid' || event.livemode == true" }),
  await create(stripe, { filter: id }),
]) {
  same<Stripe.Event>()((await wait(waiter).unwrap()).event);
}
const grouped = await create(stripe, {
  filter: "event.type == 'invoice.paid' && (event.id == 'a' || event.id == 'b')",
});
same<Stripe.Event>()((await wait(grouped).unwrap()).event);

const built = await create(github, {
  match: {
    "header.X-GitHub-Event": "workflow_run",
    "event.action": "completed",
    "event.workflow_run.id": 7,
  },
});
same<Extract<WorkflowRunEvent, { action: "completed" }>>()((await wait(built).unwrap()).event);

const result = await wait(paid);
if (!result.ok) same<"WaitpointTimeoutError" | "WebhookWaiterCancelledError">()(result.error.name);
same<unknown>()((await wait(id).unwrap()).event);
same<Stripe.Event>()((await wait<Stripe.Event>(id).unwrap()).event);
same<string>()((await create(stripe)).url);
same<string>()((await create(stripe, { timeout: "2h" })).url);
same<string | undefined>()(paid.url);

// What compiles

await create(stripe, { match: { "event.data.object.lines.data.0.id": id } });
await create(stripe, { match: { "event.data.object.customer": id, "event.livemode": true } });
await create(stripe, { match: { "event.data.object.amount": "4200", "event.created": 1n } });
await create(stripe, { match: { "event.type": id, "event.request.id": id } });
await create(stripe, { match: { "webhook.tenantId": id, "header.stripe-account": id } });
await create(stripe, { match: {} as Record<string, string> });
await create(stripe, { match: { [`event.data.object.metadata.${id}`]: id } });
await create(github, { match: { "event.pull_request.head.sha": id, "event.number": 4 } });
await create(github, { match: { "event.commits.0.author.email": id } });
await create(plainStripe, { match: { "event.data.object.metadata.orderId": id } });
await create("by-name", { match: { "event.anything": id } });
await create(untyped, {
  match: { "event.a": 1, "event.b": 2, "event.c": 3, "event.d": 4, "event.e.f": 5 },
});

// Strings, keys with dots, and the query

type Queued =
  | { kind: "job"; Message: string; tags: { "k8s.io/name": string; "retry.count": number } }
  | { kind: "user"; owner: string | { id: string } };
const queue = define({ id: "queue", source: webhooks.unsigned<Queued>({ acceptGet: true }) });
const xml = define({ id: "xml", source: webhooks.unsigned<string>() });
const job = await create(queue, { match: { "event.Message.job.id": id, "query.run": 7 } });
same<"job">()((await wait(job).unwrap()).event.kind);
same<string | string[] | undefined>()((await wait(job).unwrap()).query?.run);
await create(queue, { match: { "event.tags.k8s.io/name": id, "event.tags.retry.count": 2 } });
await create(xml, { match: { "event.payment.@id": id, "event.payment.item.0.sku": id } });
// @ts-expect-error: no key has that spelling
await create(queue, { match: { "event.tags.k8s.io": id } });
// @ts-expect-error: a number holds nothing
await create(queue, { match: { "event.tags.retry.count.n": 2 } });
// @ts-expect-error: nor does a string whose values are known
await create(queue, { match: { "event.kind.name": id } });
// @ts-expect-error: a slip in an object's field, though an id can stand in for the object
await create(queue, { match: { "event.owner.idd": id } });

// What must not

// @ts-expect-error: an unknown field
await create(stripe, { match: { "event.data.object.orderId": id } });
// @ts-expect-error: an unknown field
await create(github, { match: { "event.workflow_run.sha": id } });
// @ts-expect-error: an unknown field, in an adapter
await run.waiter.create(stripe, { match: { "event.typ": id } });
// @ts-expect-error: an object
await create(stripe, { match: { "event.data.object": id } });
// @ts-expect-error: an object
await create(github, { match: { "event.repository": id } });
// @ts-expect-error: an object
await create(plainStripe, { match: { "event.data": id } });
// @ts-expect-error: an array
await create(stripe, { match: { "event.data.object.lines.data": id } });
// @ts-expect-error: a member of JavaScript's arrays, not of JSON's
await create(github, { match: { "event.commits.length": 1 } });
// @ts-expect-error: a member of JavaScript's strings
await create(stripe, { match: { "event.id.length": 1 } });
// @ts-expect-error: no namespace
await create(stripe, { match: { "data.object.id": id } });
// @ts-expect-error: no namespace, even with no event type
await create(untyped, { match: { id } });
// @ts-expect-error: an empty segment
await create(untyped, { match: { "event..id": id } });
// @ts-expect-error: no header name
await create(untyped, { match: { "header.": id } });
// @ts-expect-error: an unknown field of the endpoint
await create(untyped, { match: { "webhook.tenant": id } });
// @ts-expect-error: a misspelt value
await create(stripe, { match: { "event.type": "payment_intent.succeded" } });
// @ts-expect-error: a value that may be undefined
await create(stripe, { match: { "event.id": maybe } });
await create(stripe, {
  // @ts-expect-error: a field of other events
  match: { "event.type": "payment_intent.succeeded", "event.data.object.amount_total": 1 },
});
await create(untyped, {
  // @ts-expect-error: a sixth path
  match: { "event.a": 1, "event.b": 2, "event.c": 3, "event.d": 4, "event.e": 5, "header.f": 6 },
});
// @ts-expect-error: an unknown option
await create(stripe, { matches: { "event.id": id } });

// Sources

webhooks.slack({ toleranceSeconds: 60 });
webhooks.github();
webhooks.fal({ userId: "u1" });
// @ts-expect-error: GitHub signs no timestamp
webhooks.github({ toleranceSeconds: 60 });
// @ts-expect-error: fal needs a user id
webhooks.fal();
webhooks.whatsapp();
webhooks.plaid({ clientId: "c1", verifyToken: "t", environment: "sandbox" });
// @ts-expect-error: only the token in its URL ties Plaid's events to one account
webhooks.plaid({ clientId: "c1" });
