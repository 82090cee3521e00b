import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { ORDER_PATH, payment } from "../e2e/support/deployment.mjs";
import {
  button,
  card,
  cellsOf,
  confirm,
  dialog,
  fill,
  listsIds,
  shows,
  showsAfterRefresh,
  startDashboard,
} from "./support/browser.mjs";

const { app, open } = await startDashboard();

describe("waiters", () => {
  test("are paged, and filtered by status and tag", async (t) => {
    const shop = await app.endpoint();
    const tag = "a&b=c #1?";
    const ids = [];
    for (let order = 0; order < 27; order++) {
      ids.unshift((await shop.waitFor(order, { tags: order < 2 ? [tag] : [] })).id);
    }
    await shop.deliver(payment(0));
    const page = await open(t, `/waiters?endpoint=${shop.declaredId}`);
    await listsIds(page, "Waiters", ids.slice(0, 25));
    await page.getByRole("link", { name: "Older" }).click();
    await listsIds(page, "Waiters", ids.slice(25));

    await page.getByLabel("Status").selectOption("Waiting");
    await listsIds(page, "Waiters", ids.slice(0, 25));
    await page.getByLabel("Tag").fill(tag);
    await page.keyboard.press("Enter");
    await listsIds(page, "Waiters", [ids[25]]);
    await page.getByLabel("Status").selectOption("Resumed");
    await listsIds(page, "Waiters", [ids[26]]);
    await page.goBack();
    await listsIds(page, "Waiters", [ids[25]]);
  });

  test("a waiter's page explains the wait, then shows the event by itself", async (t) => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("ord_1");
    const near = await shop.deliver(payment("ORD_1"));
    const page = await open(t, `/waiters/${waiter.id}`);
    await shows(card(page, "Why is it still waiting?"), "Value mismatch");
    assert.deepEqual(await cellsOf(page, `Comparison with ${near}`), [
      [ORDER_PATH, "ord_1", "ORD_1", "Differs"],
    ]);

    const event = payment("ord_1");
    await shop.deliver(event);
    await showsAfterRefresh(page, /^Resumed$/);
    assert.equal(
      await card(page, "Event").locator("pre").textContent(),
      JSON.stringify(event, null, 2),
    );
  });

  test("a stream's page shows its latest events as they come, and leads back to the first", async (t) => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("ord_1", { until: "event.type == 'done'" });
    const page = await open(t, `/waiters/${waiter.id}`);
    const events = card(page, "Events");
    await shows(events, "It has taken no event.");
    await shows(card(page, "Details"), "event.type == 'done'");

    const ids = [];
    for (let n = 1; n <= 27; n++)
      ids.push(await shop.deliver(payment("ord_1", { id: `evt_${n}_` })));
    await app.delete(`/deliveries/${ids[1]}`);
    await showsAfterRefresh(page, "evt_27_", events);
    await shows(events, "27 events");
    await button(events, "Earlier").click();
    await shows(events, "evt_1_");
    const [first, second] = await cellsOf(page, "Events");
    assert.deepEqual([first[0], second[0], second[2]], ["1", "2", "Erased"]);
    await button(events, "Later").click();
    await shows(events, "evt_27_");
  });

  test("a group's page shows its members, and a member's leads back to it", async (t) => {
    const [near, far] = [await app.endpoint(), await app.endpoint()];
    const [paid, shipped] = [await near.waitFor("A"), await far.waitFor("B")];
    const group = await app.post("/groups", { waiters: [shipped.id, paid.id], waitFor: "all" });
    await near.deliver(payment("A"));
    const page = await open(t, `/waiters/${group.id}`);
    await shows(card(page, "Why is it still waiting?"), "Member waiting");
    await shows(card(page, "Details"), "A group: all of 2 members");

    await far.deliver(payment("B"));
    await showsAfterRefresh(page, "#2");
    assert.deepEqual(
      (await cellsOf(page, "Members")).map((cells) => cells.slice(1)),
      [
        ["Resumed", "#2"],
        ["Resumed", "#1"],
      ],
    );
    await card(page, "Members").getByTitle(paid.id).click();
    await card(page, "Details").getByTitle(group.id).click();
    await shows(card(page, "Members"), "2 resumed");
  });

  test("one is reached and cancelled by keyboard, and only once confirmed", async (t) => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    const page = await open(t, `/waiters?endpoint=${shop.declaredId}`);
    const tabTo = async (target) => {
      await target.waitFor();
      for (
        let presses = 0;
        !(await target.evaluate((element) => element.matches(":focus")));
        presses++
      ) {
        assert.ok(presses < 12, `Tab does not reach ${target}`);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    };
    await tabTo(page.getByTitle(waiter.id));
    await tabTo(button(page, "Cancel waiter"));
    await shows(page, "Cancel this waiter?");
    assert.equal(await page.locator(":focus").textContent(), "Go back");
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    assert.equal(await page.locator(":focus").textContent(), "Cancel waiter");
    assert.equal((await app.read(waiter)).status, "waiting");

    await page.keyboard.press("Enter");
    await tabTo(button(page.getByRole("dialog"), "Cancel waiter"));
    await shows(page, /^Cancelled$/);
    assert.equal((await app.read(waiter)).status, "cancelled");
  });

  test("a cancel that loses to a delivery says so", async (t) => {
    const shop = await app.endpoint();
    const page = await open(t, `/waiters/${(await shop.waitFor("A")).id}`);
    await button(page, "Cancel waiter").click();
    await shop.deliver(payment("A"));
    await showsAfterRefresh(page, /^Resumed$/);
    await button(page.getByRole("dialog"), "Cancel waiter").click();
    await shows(page, "Too late to cancel: it had already been resumed.");
  });
});

describe("callbacks", () => {
  test("failed ones are listed, and redelivered within the filters or by waiter", async (t) => {
    let status = 410;
    const receiver = await app.receiver(() => status);
    const strand = async () => {
      const shop = await app.endpoint();
      const waiter = await shop.waitFor("A", { resume: { url: receiver.url } });
      await shop.deliver(payment("A"));
      await app.callbackOf(waiter, (callback) => callback.status === "failed");
      return { shop, waiter };
    };
    const [listed, other] = await Promise.all([strand(), strand()]);
    const page = await open(t, `/callbacks?endpoint=${listed.shop.declaredId}`);
    await shows(page.getByRole("row").filter({ hasText: "410" }), receiver.url);

    status = 200;
    await confirm(page, "Redeliver all", "Redeliver");
    await shows(page, "1 callback queued.");
    await showsAfterRefresh(page, "No callback fits these filters");
    assert.equal((await app.read(other.waiter)).callbacks[0].status, "failed");

    await page.goto(`${app.worker.url}/dashboard#/waiters/${other.waiter.id}`);
    await confirm(page, "Redeliver");
    await page.locator("dialog").waitFor({ state: "detached" });
    await showsAfterRefresh(page, /^Accepted$/, card(page, "Callbacks"));
  });

  test("pending ones are cancelled within the filters, once that is confirmed", async (t) => {
    const receiver = await app.receiver(() => 503);
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A", { resume: { url: receiver.url } });
    await shop.deliver(payment("A"));
    const page = await open(t, `/callbacks?endpoint=${shop.declaredId}`);

    await confirm(page, "Cancel all", "Go back");
    assert.equal((await app.read(waiter)).callbacks[0].status, "pending");
    await confirm(page, "Cancel all", "Cancel callbacks");
    await shows(page, "1 callback cancelled.");
    await page.getByLabel("Status").selectOption("cancelled");
    await shows(page.getByRole("row").filter({ hasText: "Cancelled on request" }), receiver.url);
  });

  test("a search goes on past empty pages, and says so meanwhile", async (t) => {
    const receiver = await app.receiver();
    const shop = await app.endpoint({ subscribers: [{ id: "ledger", url: receiver.url }] });
    await shop.deliver(payment("A"));
    const page = await open(t, `/callbacks?endpoint=${shop.declaredId}`);
    const noticed = Promise.withResolvers();
    await page.route(/\/callbacks\?.*accepted/, async (route) => {
      const url = new URL(route.request().url());
      if (!url.searchParams.has("page[after]")) {
        return route.fulfill({ json: { data: [], pagination: { next: "further" } } });
      }
      await noticed.promise;
      url.searchParams.delete("page[after]");
      return route.continue({ url: url.href });
    });

    await page.getByLabel("Status").selectOption("accepted");
    await shows(page, "Nothing in 1 page so far. Still searching.");
    noticed.resolve();
    await showsAfterRefresh(page, receiver.url);
  });
});

describe("deliveries", () => {
  test("a delivery's page has a row per subscriber and one for waiting runs, and replays", async (t) => {
    const receiver = await app.receiver(({ path }) => (path === "/gone" ? 410 : 200));
    const subscribers = [
      { id: "refunds", filter: "event.type == 'refund'", url: `${receiver.url}/refunds` },
    ];
    const shop = await app.endpoint({ subscribers });
    const waiters = [];
    for (const path of ["/", "/", "/gone"])
      waiters.push(await shop.waitFor("A", { resume: { url: receiver.url + path } }));
    const unmatched = await shop.deliver(payment("B"));
    const deliveryId = await shop.deliver(payment("A"), { url: `${shop.url}?tag=one&tag=<b>` });

    const page = await open(t, `/deliveries?endpoint=${shop.declaredId}&period=1h`);
    await listsIds(page, "Deliveries", [deliveryId, unmatched]);
    await page.getByLabel("Status").selectOption("Unmatched");
    await listsIds(page, "Deliveries", [unmatched]);
    await page.goBack();
    await page.getByTitle(deliveryId).click();
    const row = (name) => page.getByRole("row").filter({ hasText: name });
    await showsAfterRefresh(page, "3 matched, 2 resumed, 1 failed", row("Waiting runs"));
    assert.match(await row("refunds").textContent(), /Filtered.*event\.type == 'refund'/);
    await shows(card(page, "Headers"), "application/json");
    await shows(card(page, "Query"), "<b>");
    await shows(card(page, "Callbacks"), "410");
    for (const { id } of waiters) await card(page, "Where it went").getByTitle(id).waitFor();

    await button(page, "Replay").click();
    await shows(dialog(page), "No subscriber's filter passes it, so nobody would get it.");
    assert.ok(await button(dialog(page), "Replay").isDisabled());
    await page.getByLabel("Send to").selectOption("refunds");
    await button(page.getByRole("dialog"), "Replay").click();
    await shows(page, "Replayed to refunds, as a new delivery.");
    await shows(page, "Replay of");
    const { body } = await receiver.next(({ path }) => path === "/refunds");
    assert.ok(page.url().endsWith(body.output.deliveryId));
  });

  test("a delivery shows only what is so, and offers no replay that nobody would get", async (t) => {
    const shop = await app.endpoint();
    const [named, nameless] = [payment("A"), payment("B", { id: undefined })];
    const ids = [await shop.deliver(nameless), await shop.deliver(named)];
    const page = await open(t, `/deliveries?endpoint=${shop.declaredId}`);
    await shows(page, "2 deliveries");
    assert.deepEqual(
      (await cellsOf(page, "Deliveries")).map((cells) => [cells[2], cells[4]]),
      [
        [named.type, named.id],
        [named.type, "–"],
      ],
    );
    await fill(page, { Content: `${ORDER_PATH} ==` });
    await shows(page, "Check the filters");
    await fill(page, { Content: `${ORDER_PATH} == 'B'` });
    await listsIds(page, "Deliveries", [ids[0]]);

    await page.getByTitle(ids[0]).click();
    await shows(card(page, "Details"), "Received");
    assert.doesNotMatch(await card(page, "Details").textContent(), /Provider's id|Processed|ended/);
    assert.equal(await button(page, "Replay").count(), 0);
  });
});

describe("payloads", () => {
  test("markup stays text wherever it is shown", async (t) => {
    const markup = '</code><b id="injected">bold</b>';
    const shop = await app.endpoint({ metadata: { markup }, tenantId: markup });
    const waiter = await shop.waitFor(markup.toUpperCase(), {
      tags: [markup],
      context: { [markup]: markup },
    });
    const event = payment(markup, { id: markup });
    const deliveryId = await shop.deliver(event, { headers: { "x-note": markup } });
    const page = await open(t, "/nowhere");
    const routes = [
      [shop.path, "Metadata"],
      [`/waiters?endpoint=${shop.declaredId}`, "Waits for"],
      [`/waiters/${waiter.id}`, "Compared with"],
      [`/deliveries?endpoint=${shop.declaredId}`, "Copies"],
      [`/deliveries/${deliveryId}`, "x-note"],
      [`/search?q=injected&endpoint=${shop.declaredId}`, "Everything stored was searched"],
    ];
    for (const [route, loaded] of routes) {
      await page.goto(`${app.worker.url}/dashboard#${route}`);
      await shows(page, loaded);
      await shows(page, markup);
      assert.equal(await page.locator("#injected").count(), 0, route);
    }
  });

  test("64-bit ids and decimals keep every digit", async (t) => {
    const shop = await app.endpoint();
    const waiter = await shop.create('{"match": {"event.order": 9007199254740993}}');
    await shop.deliver('{"id": "evt_1", "order": 9007199254740993, "total": 10.50}');
    const page = await open(t, `/waiters/${waiter.id}`);
    await shows(card(page, "Details"), "event.order = 9007199254740993");
    await shows(card(page, "Event"), '"order": 9007199254740993, "total": 10.50');
  });

  test("5 MiB is drawn in part and downloaded whole", async (t) => {
    const shop = await app.endpoint();
    const event = `{"id":"evt_large","items":[${"0,".repeat(2_600_000)}9007199254740993]}`;
    const page = await open(t, `/deliveries/${await shop.deliver(event)}`);
    await shows(card(page, "Event"), "Only the start is shown");
    assert.ok((await page.locator("pre").textContent()).length <= 40_000);

    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "Download event").click(),
    ]);
    assert.ok(
      (await text(await download.createReadStream())) === event,
      "The download differs from the event",
    );
  });
});
