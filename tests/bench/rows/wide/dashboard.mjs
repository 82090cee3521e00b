/** The browser's CPU time from opening each page of the dashboard until its records are painted. */

import { setUpChromium } from "../../../../scripts/setup.ts";
import { afterRow } from "../../cleanup.mjs";
import { startDestination } from "../../destination.mjs";
import { sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { FLAT, Growth, LINEAR, SCALES } from "./growth.mjs";
import { endedStream, History, largeResult, liveWaiters } from "./scenes.mjs";
import { SMALLEST } from "./waits.mjs";

const RECORDS = sized(30, 5);
const BYTES = sized(10_000, 500);

export async function dashboard() {
  setUpChromium();
  const { launchChromium } = await import("../../../dashboard/support/chromium.mjs");
  const browser = await launchChromium();
  afterRow(() => browser.close());
  const hookwait = await startHookwait();
  const history = new History(hookwait, await startDestination());
  const growth = new Growth();

  /** In a new tab with an empty cache, already signed in. `selector` finds what has to show. */
  async function time(work, size, limit, route, selector) {
    const page = await browser.newPage();
    await page.addInitScript(
      (key) => sessionStorage.setItem("hookwait-api-key", key),
      hookwait.apiKey,
    );
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    await page.goto(`${hookwait.url}/dashboard#/${route}`, { waitUntil: "commit" });
    const ms = await page.evaluate(untilPainted, selector);
    const { metrics } = await session.send("Performance.getMetrics");
    const cpuMs = 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
    growth.add(`The dashboard's ${work}`, size, limit, { ms, cpuMs });
    await page.close();
  }

  for (const scale of SCALES) {
    await history.growTo(RECORDS * scale);
    const records = [history.records, "records"];
    const [count, bytes] = [scale * SMALLEST, scale * BYTES];
    const linkTo = (id) => `main a[href*="${id}"]`;
    for (const list of ["endpoints", "waiters", "deliveries", "callbacks", "keys"]) {
      await time(`list of ${list}`, records, FLAT, list, "tbody tr");
    }
    await time("page of an endpoint", records, FLAT, hookwait.endpoint.slice(1), "main svg rect");
    const { ids, refs } = history.oldest;
    await time("search", records, LINEAR, `search?q=${refs[0]}`, linkTo(ids[0]));
    const members = (await liveWaiters(hookwait, count)).ids;
    const group = await hookwait.api("POST", "/groups", { waiters: members, waitFor: "all" });
    await time(
      "page of a group",
      [count, "members"],
      LINEAR,
      `waiters/${group.id}`,
      linkTo(members[0]),
    );
    const stream = await endedStream(hookwait, count);
    await time("page of a stream", [count, "events"], LINEAR, `waiters/${stream.id}`, "tbody tr");
    const { delivery } = await largeResult(hookwait, bytes);
    await time(
      "page of a delivery",
      [bytes / 1000, "KB"],
      LINEAR,
      `deliveries/${delivery}`,
      "main pre",
    );
  }
  return growth.results();
}

/** Runs in the page, and gives the time since it was opened. */
async function untilPainted(selector) {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector(selector)) {
    if (performance.now() > 15_000) throw new Error(`No ${selector} in ${document.body.innerHTML}`);
    await frame();
  }
  await frame();
  return performance.now();
}
