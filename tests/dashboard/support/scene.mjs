import { newSecret, ORDER_PATH, payment } from "../../e2e/support/deployment.mjs";
import { eventually } from "../../e2e/support/index.mjs";

/**
 * A deployment with one of everything that can go wrong.
 * Gives the route of each page, and a text that shows once the page has loaded.
 */
export async function stageScene(app) {
  const { url: goneUrl } = await app.receiver(() => 410);
  const subscribers = [{ id: "refunds", filter: "event.type == 'charge.refunded'", url: goneUrl }];
  const shop = await app.endpoint({ subscribers }, "stripe");
  await app.put("/endpoints/github", { source: "github" });
  const order = (id, fields) =>
    shop.create({
      match: { "event.type": "payment_intent.succeeded", [ORDER_PATH]: id },
      tags: ["checkout"],
      timeout: "1h",
      ...fields,
    });

  const stranded = await order("ord_1041", { resume: { url: goneUrl }, context: { run: "run_7" } });
  const paid = payment("ord_1041");
  const deliveryId = await shop.deliver(paid);
  await shop.deliver(paid);
  const waiting = await order("ord_1042", { resume: { url: goneUrl } });
  await shop.deliver(payment("ORD_1042"));
  const misplaced = await order(undefined, {
    match: { "event.type": paid.type, "event.data.object.metadata.order_id": "ord_1043" },
    resume: { url: goneUrl },
  });
  await shop.deliver(payment("ord_1043"));
  await shop.create({ tags: ["payout", "eu"] });
  await shop.send(payment("ord_1042"), { secret: newSecret() });
  await app.callbackOf(stranded, ({ status }) => status === "failed");
  await eventually(async () =>
    (await app.get(`/waiters/${waiting.id}/explain`)).causes.some(({ kind }) => kind === "refused"),
  );

  return {
    endpoints: ["/endpoints", "1 failed"],
    endpoint: ["/endpoints/stripe", "refused for"],
    newEndpoint: ["/endpoints/github", "No request has arrived"],
    waiters: ["/waiters", "Callback failed"],
    waiting: [`/waiters/${waiting.id}`, "Compared with"],
    misplaced: [`/waiters/${misplaced.id}`, "Compared with"],
    stranded: [`/waiters/${stranded.id}`, "Callback failing"],
    deliveries: ["/deliveries", paid.id],
    delivery: [`/deliveries/${deliveryId}`, "Waiting runs"],
    callbacks: ["/callbacks", "1 callback"],
    search: ["/search?q=ord_104", "Everything stored was searched"],
  };
}
