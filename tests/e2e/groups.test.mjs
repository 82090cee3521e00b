import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  bodyOf,
  clockPasses,
  deploy,
  idsOf,
  newKey,
  payment,
  times,
} from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

const WAITER_KEY = newKey();

const app = await deploy({ vars: { HOOKWAIT_WAITER_KEY: WAITER_KEY } });

const statusesOf = async (group) => (await app.read(group)).members.map(({ status }) => status);

async function createGroup(members, fields) {
  const body = { waiters: idsOf(members), ...fields };
  return bodyOf(await app.api("POST", "/groups", body, { key: WAITER_KEY }));
}

/** The body of the group's one callback. */
async function wakeOf(group, receiver) {
  await app.callbackOf(group, ({ status }) => status === "accepted");
  assert.equal(receiver.requests.length, 1);
  return app.verified(receiver.requests[0]);
}

describe("a group", { concurrency: true }, () => {
  test("is resumed by the first of its members, and cancels the others", async () => {
    const [shops, receiver] = await Promise.all([times(3, () => app.endpoint()), app.receiver()]);
    const members = await times(3, (n) => shops[n].waitFor("A"));
    const group = await createGroup(members, { waitFor: "any", resume: { url: receiver.url } });
    assert.equal(group.status, "waiting");

    const event = payment("A");
    await shops[1].deliver(event);
    const output = { resumed: [members[1].id] };
    assert.deepEqual((await app.settled(group)).result, { ok: true, output });
    assert.deepEqual((await wakeOf(group, receiver)).output, output);
    assert.deepEqual((await app.read(members[1])).result.output.event, event);
    await eventually(async () => !(await statusesOf(group)).includes("waiting"));
    assert.deepEqual(await statusesOf(group), ["cancelled", "resumed", "cancelled"]);
  });

  test("counts members that had ended in the order in which they did", async () => {
    const shops = await times(3, () => app.endpoint());
    const members = await times(3, (n) => shops[n].waitFor("A"));
    for (const n of [2, 0, 1]) {
      await shops[n].deliver(payment("A"));
      await clockPasses((await app.read(members[n])).settledAt);
    }
    const group = await app.settled(await createGroup(members, { waitFor: 2 }));
    assert.deepEqual(group.result.output.resumed, idsOf([members[2], members[0]]));
  });

  test("times out when a member that it needs does", async () => {
    const [near, far] = await times(2, () => app.endpoint());
    const members = [await near.waitFor("A"), await far.waitFor("A", { timeout: "1s" })];
    const group = await createGroup(members, { waitFor: "all", rest: "keep" });
    assert.equal((await app.settled(group)).result.error.name, "WaitpointTimeoutError");
    assert.deepEqual(await statusesOf(group), ["waiting", "timed_out"]);
  });

  test("of a thousand members on ten endpoints wakes its run once", async () => {
    const [shops, receiver] = await Promise.all([times(10, () => app.endpoint()), app.receiver()]);
    const members = [];
    for (let round = 0; round < 100; round++) {
      members.push(...(await times(10, (n) => shops[n].waitFor("A"))));
    }
    const group = await createGroup(members, { waitFor: "all", resume: { url: receiver.url } });
    await times(10, (n) => shops[n].deliver(payment("A")));
    await app.settled(group);
    const { output } = await wakeOf(group, receiver);
    assert.deepEqual(output.resumed.toSorted(), idsOf(members).toSorted());
  });
});
