import assert from "node:assert/strict";
import { after } from "node:test";
import { deploy } from "../../e2e/support/deployment.mjs";
import { eventually } from "../../e2e/support/index.mjs";
import { launchChromium } from "./chromium.mjs";

/** Longer than any pause between refreshes of a small record. */
const REFRESH_MS = 21_000;

export async function signIn(page, key) {
  await page.getByLabel("API key").fill(key);
  await page.keyboard.press("Enter");
}

/** A deployment and a browser for the tests of one file. */
export async function startDashboard(options) {
  const [app, browser] = await Promise.all([deploy(options), launchChromium()]);
  after(() => browser.close());

  /** A new tab. The test fails if its page throws, breaks its policy or puts the key in a URL. */
  async function tab(t, url, { worker = app.worker, allowsViolations, hasClock, ...options } = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (line) =>
        !allowsViolations &&
        /Content Security Policy/.test(line.text()) &&
        faults.push(line.text()),
    );
    page.on(
      "request",
      (request) => request.url().includes(worker.apiKey) && faults.push(request.url()),
    );
    t.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    if (hasClock) await page.clock.install();
    await page.goto(url);
    return page;
  }

  /** A tab on the dashboard, whose clock the test can move. */
  function visit(t, route, options = {}) {
    const { url } = options.worker ?? app.worker;
    return tab(t, `${url}/dashboard#${route}`, { ...options, hasClock: true });
  }

  /** As `visit`, and signed in: with the API key, unless another `key` is given. */
  async function open(t, route, { key, ...options } = {}) {
    const page = await visit(t, route, options);
    await signIn(page, key ?? (options.worker ?? app.worker).apiKey);
    await button(page, "Sign out").waitFor();
    return page;
  }

  return { app, open, tab, visit };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const dialog = (page) => page.getByRole("dialog");
export const link = (within, name) => within.getByRole("link", { name, exact: true });
export const shows = (within, text) => within.getByText(text).first().waitFor();

/** Presses a button, then the one that confirms its dialog. */
export async function confirm(page, opener, confirmation = opener) {
  await button(page, opener).click();
  await button(dialog(page), confirmation).click();
}

/** Enters values in fields, which are named by their labels. */
export async function fill(within, values) {
  for (const [label, value] of Object.entries(values)) {
    const field = within.getByLabel(label, { exact: true });
    const isSelect = await field.evaluate(({ tagName }) => tagName === "SELECT");
    await (isSelect ? field.selectOption(value) : field.fill(value));
  }
}

/** Opens a dialog, fills it in, and presses the button that confirms it. */
export async function submit(page, opener, values, confirmation) {
  await button(page, opener).click();
  await fill(dialog(page), values);
  await button(dialog(page), confirmation).click();
}

export async function search(page, text) {
  await page.getByRole("searchbox", { name: "Search" }).fill(text);
  await page.keyboard.press("Enter");
}

/** Goes to another page of the dashboard, in the same session. */
export const goTo = (page, route) => page.goto(new URL(`#${route}`, page.url()).href);

/** Waits until the element that has the focus is `target`. */
export const isFocused = (target) => target.and(target.page().locator(":focus")).waitFor();

/** Moves the page's clock on until a refresh has drawn `text`. */
export function showsAfterRefresh(page, text, within = page) {
  return eventually(async () => {
    await page.clock.fastForward(REFRESH_MS);
    await within.getByText(text).first().waitFor({ timeout: 1_000 });
    return true;
  });
}

/** The text of a table's cells, by row. */
export function cellsOf(page, name) {
  return page
    .getByRole("table", { name, exact: true })
    .locator("tbody tr")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
    );
}

/** Waits until the links in a table's first column lead to exactly these records. */
export function listsIds(page, name, ids) {
  const links = page.getByRole("table", { name, exact: true }).locator("td:first-child a");
  return eventually(async () => {
    assert.deepEqual(
      await links.evaluateAll((all) => all.map(({ hash }) => hash.split("/").at(-1))),
      ids,
    );
    return true;
  });
}
