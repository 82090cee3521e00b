/** What every page is held to, on each of two screens. */

import assert from "node:assert/strict";
import axe from "axe-core";

export const SCREENS = {
  "a light desktop": { colorScheme: "light", viewport: { width: 1280, height: 800 } },
  "a dark phone": { colorScheme: "dark", viewport: { width: 360, height: 740 } },
};

/** Fails unless the page passes axe, and nothing on it scrolls sideways. */
export async function assertUsable(page, name) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(faults, [], name);
  const tooWide = await page
    .locator("html, .card, dialog")
    .evaluateAll((all) =>
      all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.ariaLabel),
    );
  assert.deepEqual(tooWide, [], `${name} scrolls sideways`);
}

/** Fails unless a finger can hit every button and field. */
export async function assertTouchable(page, name) {
  const tooLow = await page
    .locator("button, .button, .pager a, .top-bar nav a, input, select, summary")
    .filter({ visible: true })
    .evaluateAll((all) => all.filter((it) => it.offsetHeight < 44).map((it) => it.outerHTML));
  assert.deepEqual(tooLow, [], name);
}

/** Fails unless the page is as light or dark as the screen asks. */
export async function assertScheme(page, { colorScheme }) {
  const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(Number(/\d+/.exec(background)) < 128, colorScheme === "dark");
}
