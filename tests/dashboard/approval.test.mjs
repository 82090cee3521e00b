/** The page that a person answers an approval on, and how the dashboard shows one. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, card, shows, startDashboard, submit } from "./support/browser.mjs";
import { assertScheme, assertUsable, SCREENS } from "./support/usable.mjs";

const { app, open, tab } = await startDashboard({ hasAccess: true });
const gate = await app.endpoint({ source: "approval", secret: undefined }, "gate");
const QUESTION = {
  title: "Deploy 4f2e8a6 to production?",
  description: "All three checks have passed.\nThe last deploy was on Tuesday.",
  choices: ["approve", "reject"],
  comment: true,
};
/** What Access adds to the requests of someone who has signed in. */
const AS_ADA = {
  extraHTTPHeaders: { "test-access": '{"app_aud":"a","jwt_claims":{"email":"ada@example.com"}}' },
};

const ask = (fields, others) => gate.create({ approval: { ...QUESTION, ...fields }, ...others });
const eventOf = async (waiter) => (await app.read(waiter)).result?.output.event;
const radio = (page, name) => page.getByRole("radio", { name });
const send = (page) => button(page, "Send answer").click();

/** Another site, which serves this page. */
async function siteWith(html) {
  return app.receiver(() => ({
    status: 200,
    headers: { "content-type": "text/html" },
    body: html,
  }));
}

test("a person answers by keyboard alone, and a reload sends nothing", async (t) => {
  const waiter = await ask();
  const page = await tab(t, waiter.url);
  const requests = [];
  page.on("request", (request) => requests.push(request));

  for (const key of ["Tab", "ArrowDown", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("Not on a Friday.\nÜber morgen.");
  await page.keyboard.press("Tab");
  const outline = await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle);
  assert.equal(outline, "solid");
  await page.keyboard.press("Enter");
  await shows(page, "Answered: reject");
  await page.reload();

  assert.deepEqual(
    requests.map((request) => [request.method(), request.headers().referer || null]),
    ["POST", "GET", "GET"].map((method) => [method, null]),
  );
  const { decidedAt, ...event } = await eventOf(waiter);
  assert.deepEqual(event, { choice: "reject", comment: "Not on a Friday.\nÜber morgen." });
  assert.equal(decidedAt, (await app.read(waiter)).settledAt);
});

test("a link only preselects, and the second of two people is told", async (t) => {
  const waiter = await ask();
  const first = await tab(t, `${waiter.url}?choice=approve`);
  const second = await tab(t, `${waiter.url}?choice=reject`);
  assert.ok(await radio(first, "approve").isChecked());
  assert.equal(await app.statusOf(waiter), "waiting");

  await button(first, "Send answer").dblclick();
  await shows(first, "Answered: approve");
  assert.equal(await first.getByRole("alert").count(), 0);
  await send(second);
  await shows(second.getByRole("alert"), "not recorded");
  await shows(second, "Answered: approve");
});

test("Access names the visitor, and a header does not", async (t) => {
  const claiming = {
    extraHTTPHeaders: { "cf-access-authenticated-user-email": "eve@example.com" },
  };
  const unnamed = { extraHTTPHeaders: { "test-access": '{"app_aud":"a"}' } };
  for (const [options, email] of [[AS_ADA, "ada@example.com"], [claiming], [unnamed]]) {
    const waiter = await ask();
    const page = await tab(t, `${waiter.url}?choice=approve`, options);
    await send(page);
    await shows(page, "Answered");
    assert.equal((await eventOf(waiter)).email, email);
  }
});

test("another site's form is shown to the visitor, and not recorded", async (t) => {
  const waiter = await ask();
  const site = await siteWith(
    `<form method="post" action="${waiter.url}"><button name="choice" value="approve">Go</button></form>`,
  );
  const page = await tab(t, site.url, AS_ADA);
  await button(page, "Go").click();
  await shows(page.getByRole("alert"), "another site");
  assert.equal(await app.statusOf(waiter), "waiting");

  await send(page);
  await shows(page, "Answered: approve");
});

test("another site can post to an unsigned waiter's URL, and read the answer", async (t) => {
  const waiter = await (await app.endpoint({ source: "unsigned", secret: undefined })).create();
  const page = await tab(t, (await siteWith("<p>A form of your own</p>")).url);
  const answer = await page.evaluate(async (url) => {
    const headers = { "content-type": "application/json", "x-step": "2" };
    return (await fetch(url, { method: "PUT", headers, body: '{"done":true}' })).json();
  }, waiter.url);
  assert.deepEqual([answer.received, await eventOf(waiter)], [true, { done: true }]);
});

test("another site cannot frame it", async (t) => {
  const site = await siteWith(`<iframe src="${(await ask()).url}"></iframe>`);
  const page = await tab(t, site.url, { allowsViolations: true });
  assert.deepEqual(
    page.frames().map((frame) => frame.url()),
    [site.url, "chrome-error://chromewebdata/"].map((url) => new URL(url).href),
  );
});

test("markup is shown as it was written, and comes back unchanged", async (t) => {
  const markup = `</title><b title='a'>"1" &amp;  2</b>`;
  const waiter = await ask({ title: markup, description: markup, choices: [markup] });
  const page = await tab(t, waiter.url);
  assert.equal(await page.getByRole("heading").textContent(), markup);
  assert.equal(await page.locator("b").count(), 0);
  await page.getByRole("radio").check();
  await send(page);
  await shows(page, "Answered");
  assert.equal((await eventOf(waiter)).choice, markup);
});

for (const [screen, options] of Object.entries(SCREENS)) {
  test(`every state passes axe and fits ${screen}`, async (t) => {
    const longest = { title: "W".repeat(200), choices: ["w".repeat(100), "אישור", "eu-west-1"] };
    const [waiter, long, withdrawn] = [await ask(), await ask(longest), await ask()];
    const timedOut = await app.settled(await ask({}, { timeout: "1ms" }));
    await app.cancel(withdrawn);

    const page = await tab(t, `${waiter.url}?choice=approve`, options);
    await assertScheme(page, options);
    await assertUsable(page, "the form");

    await page.getByLabel("Comment").fill("Keep this");
    await radio(page, "approve").evaluate((input) => input.setAttribute("value", "maybe"));
    await send(page);
    await shows(page, "pick one of the choices");
    assert.equal(await page.getByLabel("Comment").inputValue(), "Keep this");
    await assertUsable(page, "an unknown choice");

    await radio(page, "approve").check();
    await send(page);
    await shows(page, "Answered");
    await assertUsable(page, "the outcome");

    for (const [url, text] of [
      [long.url, "eu-west-1"],
      [withdrawn.url, "Withdrawn"],
      [timedOut.url, "The time ran out"],
      [waiter.url.slice(0, -1), "not available"],
    ]) {
      await page.goto(url);
      await shows(page, text);
      await assertUsable(page, text);
    }
  });
}

test("the dashboard shows the question, its link and that nobody has answered, and can answer", async (t) => {
  const waiter = await ask();
  const page = await open(t, `/waiters/${waiter.id}`);
  for (const text of [QUESTION.title, "on Tuesday", "approve, reject", waiter.url]) {
    await shows(card(page, "Details"), text);
  }
  await shows(page, "Nobody has answered yet");
  await submit(page, "Resume by hand", { Answer: "reject" }, "Resume waiter");
  await shows(page, "Waiter resumed.");
  assert.equal((await eventOf(waiter)).choice, "reject");
});
