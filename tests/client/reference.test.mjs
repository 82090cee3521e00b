/** The hand-written parts of the reference, held against the client's types and the API. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

const root = join(import.meta.dirname, "../..");
const read = (path) => readFileSync(join(root, path), "utf8");
const { schemas } = JSON.parse(read("docs/openapi.json")).components;

/** The names that the pages' fragments take as given. */
const GIVEN = `
import type { Context } from "@restatedev/restate-sdk";
import type * as hookwait from "hookwait";
import type * as restate from "hookwait/restate";
type Endpoint<Event> = hookwait.WebhookEndpoint<Event>;
declare global {
  const webhooks: hookwait.Webhooks;
  const webhooksFor: typeof restate.webhooksFor;
  const ctx: Context;
  const paid: hookwait.WebhookWaiter<{ amount: number }>;
  const failed: hookwait.WebhookWaiter<{ reason: string }>;
  const jobs: hookwait.WebhookWaiter<{ status: string }>[];
  const replicate: Endpoint<{ status: string }>;
  const carrier: Endpoint<{ data: { object: { id: string } } }>;
  const previous: hookwait.WebhookWaiterOutput<unknown>;
  const order: object, shipmentId: string;
  function sendReminder(order: object): Promise<void>;
  function fulfil(payment: { amount: number }): Promise<void>;
  function saveResult(callback: unknown): Promise<void>;
  function startJob(url: string): Promise<void>;
  function showProgress(event: { status: string }): Promise<void>;
}`;

test("the reference's fragments of TypeScript have the right types", (t) => {
  // Inside the package, so that "hookwait" resolves.
  const folder = mkdtempSync(join(import.meta.dirname, ".fragments-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const files = { "given.ts": GIVEN };
  for (const page of ["callbacks", "client", "search", "waiters"]) {
    const blocks = [...read(`docs/${page}.md`).matchAll(/^```ts\n(.*?)^```$/gms)];
    assert.notDeepEqual(blocks, [], page);
    for (const [n, [, code]] of blocks.entries()) files[`${page}-${n + 1}.ts`] = code;
  }
  const config = { extends: join(root, "tsconfig.json"), files: Object.keys(files), include: [] };
  files["tsconfig.json"] = JSON.stringify(config);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);

  const tsc = join(root, "node_modules/.bin/tsc");
  const { status, stdout } = spawnSync(tsc, ["--project", folder], { encoding: "utf8" });
  assert.equal(status, 0, stdout);
});

for (const [page, what, names] of [
  ["docs/api.md", "error code", schemas.ErrorCode.oneOf.map((it) => it.const)],
  ["docs/waiters.md", "field of a waiter", Object.keys(schemas.WaiterRequest.properties)],
]) {
  test(`${page} names every ${what}`, () => {
    const text = read(page);
    assert.deepEqual(
      names.filter((name) => !text.includes(`\`${name}\``)),
      [],
    );
  });
}
