import assert from "node:assert/strict";
import { test } from "node:test";
import {
  allEndpoints,
  cancelAll,
  pageWithItems,
  redeliverAll,
} from "../../client/core/management.ts";
import { records } from "../../client/core/records.ts";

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

test("a cancel goes on through empty shares, and reports its progress", async () => {
  const answers = {
    first: { cancelled: 2, pagination: { next: "second" } },
    second: { cancelled: 0, pagination: { next: "third" } },
    third: { cancelled: 3 },
  };
  const request = async (_method, _path, { query }) => answers[query["page[after]"] ?? "first"];
  const progress = [];
  assert.equal(await cancelAll({ request }, {}, (soFar) => progress.push(soFar)), 5);
  assert.deepEqual(progress, [2, 2]);
});

test("a search passes over empty pages in the direction that it was going", async () => {
  const pages = {
    a: { data: ["newest"], pagination: { next: "b" } },
    b: { data: [], pagination: { previous: "a", next: "c" } },
    c: { data: [], pagination: { previous: "b" } },
  };
  const request = async (_method, _path, { query }) =>
    pages[query["page[after]"] ?? query["page[before]"]];
  let passed = 0;
  const search = (query) => pageWithItems({ request }, "/callbacks", query, () => passed++);
  assert.equal(await search({ "page[after]": "b" }), pages.c);
  assert.equal(await search({ "page[before]": "c" }), pages.a);
  assert.equal(passed, 3);
});

test("a search and an erasure go on past pages that hold nothing", async () => {
  const answers = {
    first: { data: [], erased: 0, stillNeeded: 1, nearMatches: 3, pagination: { next: "second" } },
    second: { data: ["hit"], erased: 2, stillNeeded: 1, nearMatches: 1, pagination: {} },
  };
  const request = async (_method, _path, { query }) => answers[query["page[after]"] ?? "first"];
  const { search, erase } = records(() => ({ request }));
  const progress = [];
  const onProgress = (soFar) => progress.push(soFar);
  assert.deepEqual(await Array.fromAsync(search("text", { onProgress })), ["hit"]);
  assert.deepEqual(await erase({ value: "text" }, onProgress), {
    erased: 2,
    stillNeeded: 2,
    nearMatches: 4,
  });
  assert.deepEqual(progress, [1, 2, { erased: 0, stillNeeded: 1, nearMatches: 3 }]);
});
