import assert from "node:assert/strict";
import { test } from "node:test";
import { deploy, newKey, payment, times } from "../e2e/support/deployment.mjs";
import {
  button,
  card,
  confirm,
  fill,
  goTo,
  isFocused,
  link,
  listsIds,
  search,
  shows,
  showsAfterRefresh,
  signIn,
  startDashboard,
} from "./support/browser.mjs";

const WAITER_KEY = newKey();
const { app, open, visit } = await startDashboard({ vars: { HOOKWAIT_WAITER_KEY: WAITER_KEY } });

const storedValues = (page) =>
  page.evaluate(() => ({
    session: Object.values(sessionStorage),
    local: Object.values(localStorage),
    cookie: document.cookie,
  }));

function setHidden(page, hidden) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
}

test("the Worker's root leads to the dashboard, under a policy that allows nothing inline", async () => {
  const response = await fetch(app.worker.url);
  assert.equal(new URL(response.url).pathname, "/dashboard");
  const policy = response.headers.get("content-security-policy");
  for (const directive of [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "frame-ancestors 'none'",
  ]) {
    assert.ok(policy.split("; ").includes(directive), policy);
  }
});

test("the waiter key does not sign in, and the API key stays in the tab until sign-out", async (t) => {
  const { worker } = app;
  const shop = await app.endpoint();
  const page = await visit(t, shop.path);
  await signIn(page, WAITER_KEY);
  await shows(page.getByRole("alert"), "That key was not accepted");
  assert.deepEqual(await storedValues(page), { session: [], local: [], cookie: "" });

  await signIn(page, worker.apiKey);
  await shows(page, shop.url);
  await page.reload();
  await shows(page, shop.url);
  assert.deepEqual(await storedValues(page), { session: [worker.apiKey], local: [], cookie: "" });
  assert.equal(page.url(), `${worker.url}/dashboard#${shop.path}`);

  await button(page, "Sign out").click();
  await page.getByLabel("API key").waitFor();
  assert.deepEqual((await storedValues(page)).session, []);
  assert.ok(!(await page.content()).includes(shop.url));
});

test("a deployment goes from empty, to live, to unreachable, to a rotated key", async (t) => {
  const fresh = await deploy({}, t);
  const { worker } = fresh;
  const page = await open(t, "/", { worker });
  await shows(page, "No endpoints yet");
  const shop = await fresh.endpoint();
  await showsAfterRefresh(page, shop.declaredId);

  await worker.kill();
  await showsAfterRefresh(page, "This may be out of date");
  await shows(page, shop.declaredId);
  await page.getByRole("link", { name: "Deliveries" }).click();
  await shows(page.getByRole("alert"), "Could not reach hookwait");
  await worker.restart();
  await showsAfterRefresh(page, "No deliveries yet");

  await worker.restart({ vars: { HOOKWAIT_API_KEY: newKey() } });
  await showsAfterRefresh(page, "The API key is no longer accepted");
  assert.deepEqual((await storedValues(page)).session, []);
});

test("a page shows that it is loading until its data comes", async (t) => {
  const page = await open(t, "/nowhere");
  await shows(page, "The dashboard has no such page");
  const held = Promise.withResolvers();
  await page.route("**/callbacks?*", (route) => held.promise.then(() => route.continue()));
  await page.getByRole("link", { name: "Callbacks" }).click();
  await page.getByRole("progressbar", { name: "Loading" }).waitFor();
  held.resolve();
  await shows(page, "No callback is failed or pending");
});

test("a pasted id opens its record, and a pasted key goes nowhere", async (t) => {
  const shop = await app.endpoint();
  const [waiter, deliveryId] = [await shop.waitFor("A"), await shop.deliver(payment("B"))];
  const page = await open(t, "/");
  const headings = {
    [` ${waiter.id} `]: "Waiter",
    [deliveryId]: "Delivery",
    [shop.id]: shop.declaredId,
  };
  for (const [id, name] of Object.entries(headings)) {
    await search(page, id);
    await page.getByRole("heading", { name, exact: true, level: 1 }).waitFor();
  }
  await search(page, app.worker.apiKey);
  assert.ok(page.url().endsWith(shop.id));
  await search(page, "waitpoint_unknown");
  await shows(page.getByRole("alert"), "Not found");
});

test("the search box finds a provider's id and an endpoint, and Back does not search again", async (t) => {
  const shop = await app.endpoint({}, "findable-shop");
  const deliveryId = await shop.deliver(payment("A", { id: "evt_findable" }));
  const page = await open(t, "/");
  await page.keyboard.press("/");
  await page.keyboard.type("Findable");
  await page.keyboard.press("Enter");
  await listsIds(page, "Results", [deliveryId]);
  await link(page.getByLabel("Endpoints of that name"), "findable-shop").waitFor();
  assert.equal(await page.locator("mark").textContent(), "findable");

  await page.getByTitle(deliveryId).click();
  await page.route("**/search?*", (route) => route.abort());
  await link(page, "Search").click();
  await listsIds(page, "Results", [deliveryId]);
});

test("a long search shows how far it is, stops, and goes on from there", async (t) => {
  const shop = await app.endpoint();
  const deliveryId = await shop.deliver(payment("needle"));
  const page = await open(t, "/");
  const cursors = [];
  await page.route("**/search?*", (route) => {
    const url = new URL(route.request().url());
    cursors.push(url.searchParams.get("page[after]"));
    url.searchParams.delete("page[after]");
    if (cursors.length === 1)
      route.fulfill({ json: { data: [], pagination: { next: "further" } } });
    // The second is never answered.
    if (cursors.length === 3) route.continue({ url: url.href });
  });
  await search(page, "needle");
  await shows(page, "Searching part 2. 0 results so far.");
  await button(page, "Stop").click();
  await shows(page, "Older records have not been searched.");
  await button(page, "Search further").click();
  await listsIds(page, "Results", [deliveryId]);
  assert.deepEqual(cursors, [null, "further", "further"]);
});

test("going back keeps the filters, page, scroll position and focus; a section has no filter", async (t) => {
  const shop = await app.endpoint();
  await times(50, (n) => shop.waitFor(n, { tags: ["kept"] }));
  const page = await open(t, "/waiters", { viewport: { width: 1280, height: 500 } });
  await fill(page, { Endpoint: shop.declaredId, Status: "waiting" });
  await shows(page, "25 of 50 waiters");
  await link(page, "Older").click();
  await link(page, "Newest").waitFor();
  const last = page.locator("tbody tr:last-child a").first();
  await last.scrollIntoViewIfNeeded();
  const left = [page.url(), await page.evaluate(() => scrollY)];
  assert.ok(left[1] > 0);

  for (const goBack of [
    () => page.goBack(),
    () => link(page.getByRole("main"), "Waiters").click(),
  ]) {
    await last.click();
    await card(page, "Details").waitFor();
    await goBack();
    await isFocused(last);
    assert.deepEqual([page.url(), await page.evaluate(() => scrollY)], left);
  }
  await link(page, "Callbacks").click();
  await shows(page, "No callback is failed or pending");
  assert.equal(await page.getByLabel("Endpoint").inputValue(), "");
});

test("after a dialog the focus is on its button or, if that has gone, on the page", async (t) => {
  const shop = await app.endpoint({ source: "github", secret: "old" });
  const waiter = await shop.create();
  const page = await open(t, shop.path);
  await confirm(page, "Generate secret", "Generate");
  await button(page, "Done").click();
  await isFocused(button(page, "Generate secret"));

  await goTo(page, `/waiters/${waiter.id}`);
  await confirm(page, "Cancel waiter");
  await shows(page, /^Cancelled$/);
  await isFocused(page.getByRole("main"));
});

test("a refresh keeps the focus and what is being typed", async (t) => {
  const shop = await app.endpoint();
  const first = await shop.waitFor("first-order");
  const page = await open(t, `/waiters?endpoint=${shop.declaredId}`);
  await page.getByTitle(first.id).focus();
  await shop.waitFor("second-order");
  await showsAfterRefresh(page, "second-order");
  assert.equal(await page.locator(":focus").getAttribute("title"), first.id);

  await page.getByLabel("Tag").focus();
  await page.keyboard.type("half");
  await shop.waitFor("third-order", { tags: ["half"] });
  await showsAfterRefresh(page, "third-order");
  await page.keyboard.type("-typed");
  assert.equal(await page.getByLabel("Tag").inputValue(), "half-typed");
});

test("a hidden tab asks for nothing, and catches up when it is shown", async (t) => {
  const shop = await app.endpoint();
  const page = await open(t, `/waiters?endpoint=${shop.declaredId}`);
  await shows(page, "No waiter fits these filters");
  await setHidden(page, true);
  await page.evaluate(() => {
    const send = fetch;
    window.requestCount = 0;
    window.fetch = (...request) => ++window.requestCount && send(...request);
  });
  await shop.waitFor("while-hidden");
  await page.clock.runFor("02:00");
  assert.equal(await page.evaluate(() => window.requestCount), 0);

  await setHidden(page, false);
  assert.ok((await page.evaluate(() => window.requestCount)) > 0);
  await shows(page, "while-hidden");
});
