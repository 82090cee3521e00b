/** Compiled, never run. A line under `@ts-expect-error` must fail, and no other may. */

import { type RunWebhooks, type WebhookWaiter, webhooks } from "hookwait";
import { same } from "./same.ts";

type Paid = { amount: number };
type Failed = { reason: string };
declare const paid: WebhookWaiter<Paid>;
declare const failed: WebhookWaiter<Failed>;
declare const jobs: WebhookWaiter<Paid>[];
declare const run: RunWebhooks;
declare const signal: AbortSignal;
const { waiter } = run;

// for

const soFar = await waiter.wait(paid, { for: "1h" });
// @ts-expect-error It may be pending
soFar.ok;
if (!soFar.pending && soFar.ok) same<Paid>()(soFar.output.event);
const unwrapped = await waiter.wait(paid, { for: "1h" }).unwrap();
if (!unwrapped.pending) same<Paid>()(unwrapped.event);
same<Paid>()((await webhooks.waiter.wait(paid, { signal }).unwrap()).event);
// @ts-expect-error An engine has no signal
waiter.wait(paid, { signal });

// Groups

const first = await waiter.any({ paid, failed });
same<"paid" | "failed">()(first.key);
if (first.key === "paid") same<Paid>()(first.output.event);
else same<Failed>()(first.output.event);
same<number>()((await waiter.any(jobs, { rest: "keep" })).key);
same<unknown>()((await waiter.any({ byId: "waitpoint_1" })).output.event);

const early = await waiter.any({ paid, failed }, { for: "1h", rest: "keep" });
// @ts-expect-error It may be pending
early.key;
if (!early.pending && early.key === "failed") same<Failed>()(early.output.event);
// @ts-expect-error Misspelt
waiter.any({ paid }, { for: "1h", rests: "keep" });

const [one, two] = await waiter.all([paid, failed]);
same<[Paid, Failed]>()([one.event, two.event] as [typeof one.event, typeof two.event]);
same<Failed>()((await waiter.all({ paid, failed })).failed.event);
same<Paid[]>()((await webhooks.waiter.all(jobs, { signal })).map(({ event }) => event));
const some = await waiter.all(jobs, { for: "1h" });
if (!some.pending) same<Paid[]>()(some.map(({ event }) => event));

const settled = await waiter.allSettled({ paid, failed });
if (settled.paid.ok) same<Paid>()(settled.paid.output.event);
for (const winner of await waiter.some({ paid, failed }, 2)) {
  if (winner.key === "paid") same<Paid>()(winner.output.event);
}

const group = await waiter.group(jobs, { waitFor: 3 });
same<string[]>()((await waiter.wait(group).unwrap()).resumed);
same<string[]>()((await waiter.all({ group, paid })).group.resumed);

// Streams and approvals

for await (const { event } of waiter.events(paid)) same<Paid>()(event);

const approvals = webhooks.endpoint.define({ id: "approvals", source: webhooks.approval() });
const asked = await waiter.create(approvals, {
  approval: { title: "Deploy?", choices: ["approve", "reject"] },
});
same<string>()(asked.url);
same<"approve" | "reject">()((await waiter.wait(asked).unwrap()).event.choice);

// listen

await webhooks.listen<Paid>("worker", {
  onCallback: ({ result }) => result.ok && same<Paid>()(result.output.event),
});
// @ts-expect-error It handles callbacks or forwards them, not both
await webhooks.listen("worker", { onCallback() {}, forwardTo: "http://localhost:3000" });
const source = webhooks.stripe();
webhooks.endpoint.define({ id: "a", source, subscribers: [{ id: "b", relay: "c", path: "/d" }] });
