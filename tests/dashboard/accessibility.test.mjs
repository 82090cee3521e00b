import { test } from "node:test";
import { button, shows, signIn, startDashboard } from "./support/browser.mjs";
import { stageScene } from "./support/scene.mjs";
import { assertScheme, assertUsable, SCREENS } from "./support/usable.mjs";

const { app, visit } = await startDashboard();

test("every page passes axe and fits the screen", async (t) => {
  const { worker } = app;
  const pages = await stageScene(app);

  for (const [screen, options] of Object.entries(SCREENS)) {
    await t.test(`on ${screen}`, async (subtest) => {
      const page = await visit(subtest, "/", options);
      await assertScheme(page, options);
      await assertUsable(page, "sign-in");
      await signIn(page, worker.apiKey);
      for (const [name, [route, loaded]] of Object.entries(pages)) {
        await page.goto(`${worker.url}/dashboard#${route}`);
        await shows(page, loaded);
        await assertUsable(page, name);
      }
      await button(page, "Redeliver all").click();
      await assertUsable(page, "dialog");
    });
  }
});
