import assert from "node:assert/strict";
import { test } from "node:test";
import { button, dialog, goTo, link, shows, signIn, startDashboard } from "./support/browser.mjs";
import { stageScene } from "./support/scene.mjs";
import { assertScheme, assertTouchable, assertUsable, SCREENS } from "./support/usable.mjs";

const { app, open, visit } = await startDashboard();
const pages = await stageScene(app);
const { key: readKey } = await app.post("/keys", { name: "Support", role: "read" });

/** By page: the button that opens a dialog, and a text that shows once it is whole. */
const DIALOGS = {
  endpoint: ["Edit", "More settings"],
  misplaced: ["Mend the path for all", "will be mended"],
  callbacks: ["Redeliver all", "will be sent"],
};

for (const [screen, options] of Object.entries(SCREENS)) {
  test(`every page passes axe and fits ${screen}`, async (t) => {
    const page = await visit(t, "/", options);
    async function check(name) {
      await assertUsable(page, name);
      if (screen.includes("phone")) await assertTouchable(page, name);
    }
    await assertScheme(page, options);
    await check("sign-in");
    await signIn(page, app.worker.apiKey);
    for (const [name, [route, loaded]] of Object.entries({ ...pages, keys: ["/keys", "Revoke"] })) {
      await goTo(page, route);
      await shows(page, loaded);
      await check(name);
      if (!DIALOGS[name]) continue;
      const [opener, whole] = DIALOGS[name];
      await button(page, opener).click();
      await shows(dialog(page), whole);
      await dialog(page).getByRole("button").last().hover();
      await check(opener);
    }
  });
}

test("a read key sees every page, and no action, before and after a reload", async (t) => {
  const page = await open(t, "/keys", { key: readKey });
  await shows(page, "Not for this key");
  await page.reload();
  await shows(page, "Read only");
  assert.equal(await link(page, "Keys").count(), 0);
  for (const [name, [route, loaded]] of Object.entries(pages)) {
    await goTo(page, route);
    await shows(page, loaded);
    const buttons = await page.getByRole("main").getByRole("button").allTextContents();
    assert.deepEqual(
      buttons.filter((text) => !["Copy", "Download"].includes(text)),
      [],
      name,
    );
    assert.doesNotMatch(await page.content(), /\[hidden\]/, name);
  }
});
