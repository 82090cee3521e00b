// Retakes docs/dashboard.png from the built Worker: `node tests/dashboard/screenshot.mjs`.

import { join } from "node:path";
import { test } from "node:test";
import { shows, startDashboard } from "./support/browser.mjs";
import { stageScene } from "./support/scene.mjs";

const { app, open } = await startDashboard();

test("docs/dashboard.png", async (t) => {
  const [route, loaded] = (await stageScene(app)).misplaced;
  const page = await open(t, route, { viewport: { width: 1280, height: 706 } });
  await shows(page, loaded);
  await page.screenshot({ path: join(import.meta.dirname, "../../docs/dashboard.png") });
});
