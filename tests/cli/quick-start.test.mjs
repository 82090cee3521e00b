import { test } from "node:test";
import { FROM_THE_QUICK_START } from "./support/page.mjs";
import { newProject } from "./support/project.mjs";
import { follow } from "./support/reader.mjs";

test("the quick start, and the pages that go on from it, print what they show", async (t) => {
  await follow(newProject(t), FROM_THE_QUICK_START);
});
