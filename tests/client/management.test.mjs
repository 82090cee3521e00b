import assert from "node:assert/strict";
import { test } from "node:test";
import { allEndpoints, redeliverAll } from "../../client/core/management.ts";

test("a redelivery goes on through every page of endpoints, with its filters", async () => {
  const answers = [
    { redelivered: 0, next: "p2" },
    { redelivered: 2, next: "p3" },
    { redelivered: 3 },
  ];
  const queries = [];
  const request = async (_method, _path, { query }) => answers[queries.push(query) - 1];
  assert.equal(await redeliverAll({ request }, { status: "failed" }), 5);
  assert.deepEqual(
    queries,
    [undefined, "p2", "p3"].map((after) => ({ status: "failed", "page[after]": after })),
  );
});

test("the list of endpoints takes in every page", async () => {
  const pages = {
    first: { data: ["a", "b"], pagination: { next: "second" } },
    second: { data: ["c"], pagination: {} },
  };
  const request = async (_method, _path, { query }) => pages[query["page[after]"] ?? "first"];
  assert.deepEqual(await allEndpoints({ request }), ["a", "b", "c"]);
});
