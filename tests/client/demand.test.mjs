import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Demand } from "../../client/engines/demand.ts";

/** Gives `code` two waits, ends the first, and tells whether the second is still needed. */
async function isSecondNeeded(code, end = "resolve") {
  const demand = new Demand(() => {});
  const first = Promise.withResolvers();
  code(demand.track(first.promise), demand.track(new Promise(() => {}))).catch(() => {});
  await nextTurn();
  first[end]("first");
  await nextTurn();
  return demand.isAnyNeeded;
}

const tag = (value) => ({ value });

for (const [name, needed, code, end] of [
  ["lost a race", false, (a, b) => Promise.race([a, b])],
  [
    "lost a race, through then",
    false,
    (a, b) => Promise.race([a.then(tag), b.then(tag).catch(tag)]),
  ],
  ["lost Promise.any", false, (a, b) => Promise.any([a, b])],
  ["is in a Promise.all that has failed", false, (a, b) => Promise.all([a, b]), "reject"],
  ["is in a Promise.all", true, (a, b) => Promise.all([a.then(tag), b.then(tag)])],
  ["is in a Promise.any whose other failed", true, (a, b) => Promise.any([a, b]), "reject"],
  ["is in a Promise.allSettled", true, (a, b) => Promise.allSettled([a, b]), "reject"],
  ["has no listener yet", true, (a) => a],
  [
    "is awaited after a race",
    true,
    (a, b) => Promise.race([a, b]).then(async () => void (await b)),
  ],
  ["is returned after a race", true, (a, b) => Promise.race([a, b]).then(() => b)],
  ["is raced again", true, (a, b) => Promise.race([a, b]).then(() => Promise.race([b]))],
  ["has another listener", true, (a, b) => b.then(tag) && Promise.race([a, b])],
  ["is awaited elsewhere", true, (a, b) => (async () => await b)() && Promise.race([a, b])],
  ["shares a bound listener", true, (a, b, log = tag.bind(null)) => a.then(log) && b.then(log)],
]) {
  test(`a wait that ${name} is ${needed ? "" : "not "}needed`, async () => {
    assert.equal(await isSecondNeeded(code, end), needed);
  });
}
