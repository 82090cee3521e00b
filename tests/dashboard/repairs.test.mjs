import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { deploy, ORDER_PATH, payment, times } from "../e2e/support/deployment.mjs";
import { eventually, startReceiver } from "../e2e/support/index.mjs";
import {
  button,
  card,
  cellsOf,
  confirm,
  dialog,
  fill,
  goTo,
  link,
  listsIds,
  search,
  shows,
  showsAfterRefresh,
  startDashboard,
  submit,
} from "./support/browser.mjs";

const WRONG_PATH = "event.data.object.metadata.order_id";

const alerts = await startReceiver();
after(() => alerts.close());
const { app, open } = await startDashboard({ vars: { ALERT_URL: alerts.url } });
// Staged first and tested last, since its alert takes some seconds to fire.
const night = await shipBadMatch();

const why = (page) => card(page, "Why is it still waiting?");

/** An endpoint whose subscriber answers `answer.status`, and is not retried during a test. */
async function subscribed(status) {
  const answer = { status, headers: { "retry-after": "3600" } };
  const receiver = await app.receiver(() => answer);
  const shop = await app.endpoint({ subscribers: [{ id: "ledger", url: receiver.url }] });
  return { answer, receiver, shop };
}

/** 30 runs wait on a wrong path, and the events of all but the last have come. */
async function shipBadMatch() {
  const { receiver, shop } = await subscribed(200);
  const waiters = await times(30, (n) => shop.create({ match: { [WRONG_PATH]: `night_${n}` } }));
  const deliveries = await times(29, (n) => shop.deliver(payment(`night_${n}`)));
  return { receiver, shop, waiters, deliveries };
}

/** Resumes a waiter whose target has gone, and waits until its callback has failed. */
async function strand(shop, url, orderId = "A") {
  const waiter = await shop.waitFor(orderId, { resume: { url } });
  const deliveryId = await shop.deliver(payment(orderId));
  await app.callbackOf(waiter, ({ status }) => status === "failed");
  return { waiter, deliveryId };
}

describe("explain and its cures", () => {
  test("other orders' events are no fault, and a gap and a cancel are told", async (t) => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("ord_mine");
    const other = await shop.deliver(payment("ord_other"));
    const page = await open(t, `/waiters/${waiter.id}`);
    await shows(why(page), "Its event has not come yet");
    assert.doesNotMatch(await why(page).textContent(), /mismatch|missing|differs/i);
    assert.equal(await why(page).getByRole("button").count(), 0);

    await app.delete(`/deliveries/${other}`);
    await showsAfterRefresh(page, "1 delivery is gone or unreadable", why(page));
    await confirm(page, "Cancel waiter");
    await shows(card(page, "What happened"), "It was cancelled");
    await shows(card(page, "What happened"), "1 delivery could not be searched");
  });

  test("an early event is found 260 deliveries back, and resumes its waiter", async (t) => {
    const shop = await app.endpoint();
    const early = await shop.deliver(payment("ord_early"));
    await times(260, (n) => shop.deliver(payment(`other_${n}`)));
    const waiter = await shop.waitFor("ord_early");
    const mistyped = await shop.create({ match: { [WRONG_PATH]: "ord_early" } });
    const page = await open(t, `/waiters/${mistyped.id}`);
    await shows(why(page), /looks for it at .* It also came .* before the waiter/);
    await button(page, "Mend the path for all").click();
    await shows(dialog(page), "1 waiter will be mended, and 1 resumed at once.");

    await goTo(page, `/waiters/${waiter.id}`);
    await shows(why(page), "Its event came before it began to wait");
    await button(page, "Resume with this delivery").click();
    await shows(dialog(page), "1 waiter will be resumed with the payment_intent.succeeded event");
    await button(page, "Resume waiter").click();
    await shows(card(page, "Details"), "Resumed by hand");
    assert.equal((await app.read(waiter)).deliveryId, early);

    await goTo(page, `/waiters/${(await shop.waitFor("ord_next")).id}`);
    await button(page, "Resume by hand").click();
    await fill(dialog(page), { Delivery: early });
    await shows(dialog(page), "That delivery has already resumed another waiter");
  });

  test("full storage is named, and no other order is blamed", async (t) => {
    const full = await deploy({ vars: { WEBHOOK_STORAGE_LIMIT: 3_000_000 } }, t);
    const { url } = await full.receiver(() => 503);
    const shop = await full.endpoint({ subscribers: [{ id: "down", url }] });
    const waiter = await shop.waitFor("ord_mine");
    const padding = "x".repeat(400_000);
    await eventually(async () => (await shop.send(payment("other", { padding }))).status === 503);
    const page = await open(t, `/waiters/${waiter.id}`, { worker: full.worker });
    await showsAfterRefresh(page, /storage/i, why(page));
    assert.equal(await why(page).getByRole("list").getByTitle(/^whd_/).count(), 0);
    await link(page, "Open the endpoint").click();
    await shows(page.locator(".trouble"), /storage/i);
  });

  test("a waiter is resumed with a typed event, once that is JSON", async (t) => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    const page = await open(t, `/waiters/${waiter.id}`);
    await button(page, "Resume by hand").click();
    await fill(dialog(page), { "Resume it with": "event", Event: "{paid" });
    await shows(dialog(page).getByRole("alert"), "The event is not valid JSON");
    assert.ok(await button(page, "Resume waiter").isDisabled());
    await fill(dialog(page), { Event: '{"order": 9007199254740993}' });
    await button(page, "Resume waiter").click();
    await shows(card(page, "Event"), '"order": 9007199254740993');
    assert.equal((await app.read(waiter)).result.output.resolvedBy, "operator");
  });

  test("waiters are cancelled by tag, and counted first", async (t) => {
    const shop = await app.endpoint();
    await times(3, (n) => shop.waitFor(n, { tags: [n < 2 ? "bad-release" : "good"] }));
    const page = await open(t, `/waiters?endpoint=${shop.declaredId}`);
    await fill(page, { Tag: "bad-release" });
    await button(page, "Cancel by tag").click();
    await shows(dialog(page), "2 waiters will be cancelled.");
    await button(page, "Cancel waiters").click();
    await shows(page, "2 waiters cancelled.");
    assert.equal((await shop.waiters("filter[status]=waiting")).length, 1);
  });
});

describe("callbacks", () => {
  test("Redeliver all keeps to a destination that was only typed, and names it", async (t) => {
    let status = 410;
    const [chosen, other] = await times(2, () => app.receiver(() => status));
    const shop = await app.endpoint();
    await strand(shop, chosen.url, "A");
    const { waiter } = await strand(shop, other.url, "B");
    const page = await open(t, `/callbacks?endpoint=${shop.declaredId}`);
    await shows(page, "2 callbacks");
    status = 200;
    await fill(page, { Destination: chosen.url });
    await button(page, "Redeliver all").click();
    await shows(dialog(page), chosen.url);
    await shows(dialog(page), "1 callback will be sent.");
    await button(page, "Redeliver").click();
    await shows(page, "1 callback queued.");
    assert.equal((await app.read(waiter)).callbacks[0].status, "failed");
  });

  test("one whose delivery was erased is not offered", async (t) => {
    const shop = await app.endpoint();
    const { waiter, deliveryId } = await strand(shop, (await app.receiver(() => 410)).url);
    await app.delete(`/deliveries/${deliveryId}`);
    const page = await open(t, `/callbacks?endpoint=${shop.declaredId}`);
    await button(page, "Redeliver all").click();
    await shows(dialog(page), "No callback that fits these filters can be sent.");
    assert.ok(await button(page, "Redeliver").isDisabled());
    await goTo(page, `/waiters/${waiter.id}`);
    await shows(card(page, "Event"), "Its delivery was erased.");
    await shows(card(page, "Callbacks"), "Its event was erased, so it cannot be sent again.");
    assert.equal(await button(page, "Redeliver").count(), 0);
  });

  test("a pending delivery is retried under its own id, not replayed", async (t) => {
    const { answer, receiver, shop } = await subscribed(503);
    const id = await shop.deliver(payment("A"));
    await eventually(async () => (await shop.callbacks())[0].lastError);
    const page = await open(t, `/deliveries/${id}`);
    await button(page, "Retry now").click();
    await shows(dialog(page), "the 1 callback that it still owes");
    assert.equal(await button(page, "Replay").count(), 0);
    answer.status = 200;
    await button(dialog(page), "Retry now").click();
    await shows(page, "1 callback queued.");
    await app.deliveryWithStatus(id, "succeeded");
    assert.equal(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size, 1);
  });

  test("Stop ends long work after the request under way, and says what was done", async (t) => {
    const shop = await app.endpoint();
    await strand(shop, (await app.receiver(() => 410)).url);
    const page = await open(t, `/callbacks?endpoint=${shop.declaredId}`);
    await button(page, "Cancel all").click();
    await shows(dialog(page), "1 callback will be cancelled.");
    const stopped = Promise.withResolvers();
    let requests = 0;
    await page.route("**/callbacks/cancel?*", async (route) => {
      if (++requests === 2) await stopped.promise;
      await route.fulfill({ json: { cancelled: 500, pagination: { next: "more" } } });
    });
    await button(page, "Cancel callbacks").click();
    await shows(dialog(page), "500 callbacks cancelled so far.");
    await button(page, "Stop").click();
    stopped.resolve();
    await shows(page, "Stopped. 1,000 callbacks cancelled so far.");
    assert.equal(requests, 2);
  });
});

describe("erasing", () => {
  test("a replay's dialog says that its original goes too", async (t) => {
    const { shop } = await subscribed(200);
    const original = await shop.deliver(payment("A"));
    await app.deliveryWithStatus(original, "succeeded");
    const { deliveryId } = await app.post(`/deliveries/${original}/replay`);
    await app.deliveryWithStatus(deliveryId, "succeeded");
    const page = await open(t, `/deliveries/${deliveryId}`);
    await button(page, "Erase").click();
    await shows(dialog(page), "2 deliveries will be erased: this is a replay, so its original");
    await dialog(page).getByTitle(original).waitFor();
    await button(page, "Erase for good").click();
    await shows(page, "Erased 2 deliveries.");
    assert.deepEqual(await shop.deliveries(), []);
  });

  test("a pending delivery's dialog says who will never get it, and goes through", async (t) => {
    const { receiver, shop } = await subscribed(503);
    const waiter = await shop.waitFor("A", { resume: { url: receiver.url } });
    const path = `/deliveries/${await shop.deliver(payment("A", { email: "ada@example.com" }))}`;
    const page = await open(t, path);
    await button(page, "Erase").click();
    await shows(dialog(page), "It is still being sent to 1 run and 1 subscriber.");
    await button(page, "Erase for good").click();
    await shows(page, "Erased 1 delivery, and cancelled 2 callbacks.");
    assert.doesNotMatch((await app.api("GET", path)).text, /ada@example/);
    assert.equal((await app.read(waiter)).callbacks[0].status, "cancelled");
  });

  test("a customer's records go by her email, from a deleted endpoint too", async (t) => {
    const email = "grace@example.com";
    const [shop, closed] = [await app.endpoint(), await app.endpoint()];
    await times(5, (n) => (n < 3 ? shop : closed).deliver(payment(n, { email })));
    await app.delete(closed.path);
    const kept = await shop.deliver(payment("kept", { to: `Grace <${email}>` }));
    const live = await shop.waitFor("live", { context: { email } });
    const page = await open(t, "/");
    await search(page, email);
    await shows(page, "7 results. Everything stored was searched.");
    await button(page, "Erase data").click();
    await shows(dialog(page), "5 records will be erased. 1 record must stay");
    await page.keyboard.press("Enter");
    assert.equal((await shop.deliveries()).length, 4);
    await button(page, "Erase for good").click();
    await shows(dialog(page), "Erased 5 records");
    await shows(dialog(page), "That leaves 1 record with the value inside a longer text");
    await button(page, "Done").click();
    await listsIds(page, "Results", [live.id, kept]);

    await goTo(page, `/deliveries?endpoint=${shop.declaredId}`);
    await listsIds(page, "Deliveries", [kept]);
    const filter = { "Erase everything that": "filter", Filter: `${ORDER_PATH} == 'kept'` };
    await submit(page, "Erase data", filter, "Erase for good");
    await shows(dialog(page), "Erased 1 record");
  });
});

test("a bad match goes from its alert to resumed runs, and no subscriber is called twice", async (t) => {
  const { receiver, shop, waiters, deliveries } = night;
  await alerts.next(
    ({ body }) => body.kind === "stuck_waiters" && body.endpoint === shop.declaredId,
  );
  const page = await open(t, shop.path);
  await shows(page.locator(".trouble"), "Waiters are missing their events");
  await link(page, "See the waiters").click();
  await shows(page, "25 of 30 waiters");

  await search(page, "NIGHT_0");
  await listsIds(page, "Results", [deliveries[0], waiters[0].id]);
  await page.getByTitle(waiters[0].id).click();
  await shows(why(page), "with the value at another path");
  assert.deepEqual(await cellsOf(page, `Comparison with ${deliveries[0]}`), [
    [WRONG_PATH, "night_0", `no such fieldThe value is at ${ORDER_PATH}`, "Missing"],
  ]);

  await button(page, "Mend the path for all").click();
  await shows(dialog(page), "30 waiters will be mended, and 29 resumed at once.");
  await shows(dialog(page), `${WRONG_PATH} becomes ${ORDER_PATH}`);
  assert.equal((await app.get(shop.path)).liveWaiters, 30);
  await button(page, "Mend and resume").click();
  await shows(dialog(page), "Resumed 29 waiters");
  await shows(dialog(page), "30 waiters mended. No event has come yet for 1.");
  await button(page, "Done").click();
  await shows(page, /^Resumed$/);
  await shop.deliver(payment("night_29"));
  assert.equal((await app.get(shop.path)).liveWaiters, 0);
  await eventually(async () =>
    (await shop.callbacks()).every(({ status }) => status === "accepted"),
  );
  assert.equal(receiver.requests.length, 30);
});
