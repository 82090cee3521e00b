import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { idsOf, newSecret, ORDER_PATH, payment, times } from "../e2e/support/deployment.mjs";
import { eventually, sendStripe } from "../e2e/support/index.mjs";
import {
  button,
  card,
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

const { app, open } = await startDashboard();

describe("endpoints", () => {
  test("a partitioned endpoint is one page, with a row for each partition", async (t) => {
    const shop = await app.endpoint({ partition: { by: ORDER_PATH, count: 4 } });
    const deliveries = await times(8, (n) => shop.deliver(payment(n)));
    const page = await open(t, shop.path);
    await shows(page, ORDER_PATH);
    const cells = card(page, "Partitions").locator("tbody td:nth-child(2)");
    await eventually(async () => (await cells.count()) === 4);
    const counts = (await cells.allTextContents()).map(Number);
    assert.equal(
      counts.reduce((sum, count) => sum + count),
      deliveries.length,
    );
  });

  test("set-up gives the URL and takes the secret, and the chart counts outcomes", async (t) => {
    const shop = await app.endpoint({ secret: undefined });
    shop.secret = newSecret();
    const page = await open(t, shop.path, {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await shows(page, "Needs a secret");
    const { setupPrompt } = await app.get(shop.path);
    const steps = await card(page, "Set-up").getByRole("listitem").allTextContents();
    assert.deepEqual(
      steps.map((step) => step.replace(/Copy$/, "")),
      setupPrompt
        .replaceAll("`", "")
        .split("\n")
        .with(2, "Store it here, as this endpoint's signing secret."),
    );
    await button(page, "Copy URL").click();
    await shows(page, "Copied the URL");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), shop.url);

    await button(page, "Set secret").click();
    await page.getByLabel("Secret or public key").fill(shop.secret);
    await button(page, "Save secret").click();
    await shows(page, "The signing secret is set");

    await shop.waitFor("A");
    const paid = payment("A");
    for (const event of [payment("B"), payment("C"), paid, paid]) await shop.deliver(event);
    await shop.send(paid, { secret: newSecret() });
    await showsAfterRefresh(page, "1 refused for signature mismatch");
    assert.equal(
      await card(page, "Last 24 hours").getByRole("img").getAttribute("aria-label"),
      "Last 24 hours: 1 routed, 2 unmatched, 0 filtered, 1 duplicate, 1 refused",
    );
  });

  test("a generated secret is shown once and verifies, beside the old one", async (t) => {
    const endpoint = await app.put("/endpoints/repo", {
      source: "github",
      secret: "old",
    });
    const page = await open(t, "/endpoints/repo");
    await confirm(page, "Generate secret", "Generate");
    const secret = await page.getByRole("dialog").locator("code").textContent();
    await button(page, "Done").click();
    await shows(page, "The previous one expires in");
    await eventually(async () => !(await page.content()).includes(secret));

    const signed = await app.post("/endpoints/repo/sign", {
      secret,
      body: "{}",
    });
    assert.equal(
      (await fetch(endpoint.url, { method: "POST", headers: signed.headers, body: signed.body }))
        .status,
      200,
    );
  });

  test("a secret that the provider offers is confirmed and shown", async (t) => {
    const endpoint = await app.put("/endpoints/notes", {
      source: "notion",
    });
    await fetch(endpoint.url, { method: "POST", body: '{"verification_token": "secret_offered"}' });
    const page = await open(t, "/endpoints/notes");
    await confirm(page, "Confirm offered secret", "Use it");
    await shows(page.getByRole("dialog"), "secret_offered");
    await shows(page, "The signing secret is set");
  });

  test("a source without secrets is not asked for one", async (t) => {
    await app.put("/endpoints/open", { source: "unsigned" });
    const page = await open(t, "/endpoints/open");
    await shows(page, /^Active$/);
    assert.equal(await page.getByRole("button", { name: "secret" }).count(), 0);
  });

  test("disabling closes the URL, and enabling opens it", async (t) => {
    const shop = await app.endpoint();
    const page = await open(t, shop.path);
    await confirm(page, "Disable", "Disable endpoint");
    await shows(page, /^Disabled$/);
    assert.equal((await shop.send(payment("A"))).status, 404);
    await confirm(page, "Enable", "Enable endpoint");
    await shows(page, /^Active$/);
    assert.equal((await shop.send(payment("A"))).status, 200);
  });

  test("the list is searched and paged", async (t) => {
    const ids = Array.from({ length: 21 }, (_, index) => `tenant-${index + 10}`);
    await Promise.all(ids.map((id) => app.endpoint({}, id)));
    const page = await open(t, "/endpoints?name=TENANT-");
    await listsIds(page, "Endpoints", ids.slice(0, 20));
    await page.getByRole("link", { name: "Next" }).click();
    await listsIds(page, "Endpoints", ids.slice(20));
    await page.getByRole("link", { name: "First" }).click();
    await listsIds(page, "Endpoints", ids.slice(0, 20));
  });
});

describe("managing", () => {
  test("an endpoint is created, edited and deleted, and a name in use is refused", async (t) => {
    const receiver = await app.receiver();
    const page = await open(t, "/endpoints");
    const made = { Name: "billing", Provider: "stripe", "Oldest signature, in seconds": "3600" };
    await button(page, "New endpoint").click();
    await dialog(page).getByText("More settings").click();
    await fill(dialog(page), { ...made, Tenant: "acme", Metadata: "{plan" });
    await button(page, "Create endpoint").click();
    await shows(dialog(page).getByRole("alert"), "The metadata is not valid JSON");
    const target = `${receiver.url}/wake`;
    await fill(dialog(page), { Metadata: '{"plan": "pro"}', "Duplicate window": "soon" });
    await button(page, "Create endpoint").click();
    await shows(dialog(page).getByRole("alert"), /^Duplicate window: /);
    await fill(dialog(page), { "Duplicate window": "", "Default callback target": target });
    await button(page, "Create endpoint").click();
    await shows(page, "Created billing. It refuses every request until it has a secret.");
    const secret = newSecret();
    await submit(page, "Set secret", { "Secret or public key": secret }, "Save secret");
    await shows(page, "The signing secret is set");

    await button(page, "Edit").click();
    await fill(dialog(page), { Tenant: "" });
    await app.api("PATCH", "/endpoints/billing", { externalRef: "meanwhile" });
    await button(page, "Save changes").click();
    await shows(page, "Saved billing.");
    const { tenantId, metadata, externalRef, url } = await app.get("/endpoints/billing");
    assert.deepEqual([tenantId, metadata, externalRef], [null, { plan: "pro" }, "meanwhile"]);
    // The form is shown neither the source's options nor the target's path, and keeps both.
    const timestamp = Math.floor(Date.now() / 1000) - 1800;
    assert.equal((await sendStripe(url, secret, payment("A"), { timestamp })).status, 200);
    await app.post("/endpoints/billing/waiters", {});

    await goTo(page, "/endpoints");
    await submit(page, "New endpoint", made, "Create endpoint");
    await shows(dialog(page), "There is already an endpoint named billing.");
    await goTo(page, "/endpoints/billing");
    await submit(page, "Delete", { "Type its name to confirm": "bill" }, "Delete endpoint");
    await shows(dialog(page), "This cancels 1 live waiter");
    await shows(dialog(page).getByRole("alert"), "Its name is billing.");
    await fill(page, { "Type its name to confirm": "billing" });
    await button(page, "Delete endpoint").click();
    await shows(page, "Deleted billing, and cancelled 1 waiter.");
    await receiver.next(({ path }) => path === "/wake");
    await goTo(page, "/deliveries?endpoint=billing");
    await shows(page, "billing (deleted)");
  });

  test("subscribers are added, changed and removed, and the others keep their URLs", async (t) => {
    const receiver = await app.receiver(({ path }) => (path === "/old" ? 503 : 200));
    const shop = await app.endpoint({ subscribers: [{ id: "old", url: `${receiver.url}/old` }] });
    const page = await open(t, shop.path);
    const added = { Name: "new", Destination: `${receiver.url}/new` };
    await submit(page, "Add subscriber", added, "Add subscriber");
    await submit(page, "Edit new", { Filter: "event.type != 'x'" }, "Save changes");
    await shows(card(page, "Subscribers"), "event.type != 'x'");
    await shop.deliver(payment("A"));
    for (const wanted of ["/old", "/new"]) await receiver.next(({ path }) => path === wanted);

    await eventually(async () => (await shop.callbacks("filter[status]=accepted")).length === 1);
    await button(page, "Remove old").click();
    await shows(dialog(page), `Up to 1 callback to ${receiver.url} will be cancelled.`);
    await button(page, "Remove subscriber").click();
    await shows(page, "Removed old.");
    assert.deepEqual(idsOf((await app.get(shop.path)).subscribers), ["new"]);
  });

  test("a subscriber can be a relay, with a path", async (t) => {
    const shop = await app.endpoint();
    const page = await open(t, shop.path);
    const sent = page.waitForRequest((request) => request.method() === "PATCH");
    const added = { Name: "mirror", Destination: "relay:laptop/events?a=1" };
    await submit(page, "Add subscriber", added, "Add subscriber");
    await shows(card(page, "Subscribers"), "relay:laptop");
    assert.deepEqual((await sent).postDataJSON().subscribers, [
      { id: "mirror", relay: "laptop", path: "/events?a=1" },
    ]);
  });

  test("one that refuses everything says so, with advice, until it is mended", async (t) => {
    const shop = await app.endpoint();
    const secret = newSecret();
    await shop.send(payment("A"), { secret });
    const page = await open(t, shop.path);
    await showsAfterRefresh(page, /^Refusing$/);
    const trouble = page.locator(".trouble");
    await shows(trouble, "1 refused for signature mismatch, the last");
    await shows(trouble, /secret/);

    await submit(page, "Replace secret", { "Secret or public key": secret }, "Save secret");
    await shows(page, /^Active$/);
    await shows(card(page, "Earlier refusals"), "1 refused for signature mismatch");
    assert.equal(await trouble.count(), 0);
  });

  test("what is no secret is refused, and a replaced one stops unless it is kept", async (t) => {
    const shop = await app.endpoint();
    const page = await open(t, shop.path);
    await button(page, "Replace secret").click();
    for (const wrong of ["sk_live_51Habc", `"${newSecret()}"`, `NAME=${newSecret()}`]) {
      await fill(page, { "Secret or public key": wrong });
      const answered = page.waitForResponse("**/secret");
      await button(page, "Save secret").click();
      assert.equal((await answered).status(), 400);
      await dialog(page).getByRole("alert").waitFor();
    }
    await fill(page, { "Secret or public key": newSecret() });
    await button(page, "Save secret").click();
    await shows(page, "Secret saved. No earlier one works any more.");
    assert.equal((await shop.send(payment("A"))).status, 400);

    for (let kept = 0; kept < 4; kept++) {
      await app.put(`${shop.path}/secret`, { secret: newSecret(), previousSecretTtlSeconds: 600 });
    }
    await showsAfterRefresh(page, "4 earlier secrets");
    await button(page, "Replace secret").click();
    await shows(dialog(page), "No more can be kept. Stopping at once also ends 4 earlier secrets.");
    assert.deepEqual(await dialog(page).getByRole("option").allTextContents(), [
      "No, stop at once",
    ]);
  });
});

describe("many endpoints", () => {
  test("the overview and every list work with 101, and are narrowed to a tenant", async (t) => {
    const receiver = await app.receiver(() => 410);
    const shops = await times(101, (n) => app.endpoint({ tenantId: n ? "crowd" : "solo" }));
    const waiters = [];
    const deliveries = [];
    for (const shop of shops.slice(0, 2)) {
      waiters.push(await shop.waitFor("A", { resume: { url: receiver.url } }));
      deliveries.push(await shop.deliver(payment("A")));
      await app.callbackOf(waiters.at(-1), ({ status }) => status === "failed");
    }
    const page = await open(t, "/endpoints?tenant=crowd");
    await shows(page, "20 of 100 endpoints");

    await link(page, "Callbacks").click();
    for (const { id } of waiters) await page.getByTitle(id).waitFor();
    await link(page, "Deliveries").click();
    for (const id of deliveries) await page.getByTitle(id).waitFor();
    await fill(page, { Tenant: "solo" });
    await listsIds(page, "Deliveries", [deliveries[0]]);
    await goTo(page, "/waiters?tenant=crowd");
    await listsIds(page, "Waiters", [waiters[1].id]);
    await fill(page, { Endpoint: "no-such" });
    await shows(page, "No waiter fits these filters");
    await button(page, "Cancel by tag").click();
    await fill(dialog(page), { Tag: "any" });
    await shows(page, /^There is no endpoint of that name\.$/);
  });
});

describe("keys", () => {
  test("one is made, shown once, and locks its holder out when it is revoked", async (t) => {
    const [own, other] = [await app.endpoint({ tenantId: "ours" }), await app.endpoint()];
    const page = await open(t, "/keys");
    const fields = { Name: "Support", Reaches: "tenant", Tenant: "ours" };
    await submit(page, "New key", fields, "Create key");
    const key = await dialog(page).locator("code").textContent();
    await button(page, "Done").click();
    await shows(page.getByRole("row", { name: "Support" }), "Tenant ours");
    assert.ok(!(await page.content()).includes(key));
    await search(page, key);
    await shows(page, "That is a key or a secret");

    const theirs = await open(t, "/endpoints", { key });
    await listsIds(theirs, "Endpoints", [own.declaredId]);
    await goTo(theirs, other.path);
    await shows(theirs, "No such endpoint");

    await confirm(page, "Revoke Support", "Revoke key");
    await shows(page, "No keys yet");
    await showsAfterRefresh(theirs, "The API key is no longer accepted");
  });
});
