/** Replay, on a model of Workflows whose recorded steps end in an order that the test chooses. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { webhooksFor } from "hookwait/workflows";

const INSTANCE = { instanceId: "run-1", timestamp: new Date(0) };
const EXPIRES_AT = "2100-01-01T00:00:00.000Z";

/** A hookwait in which each waiter is named for its order, and an instance that it wakes. */
function newWorld(journal = new Map(), options = {}) {
  const ended = new Map();
  const targets = new Map();
  const events = [];
  const requests = [];
  const call = (id) => events.push({ type: targets.get(id).eventType, payload: { waiterId: id } });

  async function fetch(url, { method, body }) {
    const { pathname, search } = new URL(url);
    requests.push(`${method} ${pathname.split("/webhooks")[1]}${search}`);
    const { match, resume } = JSON.parse(body ?? "{}");
    if (match) return Response.json({ id: match["event.order"], expiresAt: EXPIRES_AT });
    const id = pathname.split("/")[5];
    if (resume) targets.set(id, resume);
    const result = ended.has(id) ? { ok: true, output: { event: id } } : null;
    return Response.json({ id, expiresAt: EXPIRES_AT, settledAt: ended.get(id), result });
  }

  /** Runs `code` from the top. `delayOf()` is the turns that a step takes. `stop()` kills it. */
  function execute(code, delayOf = () => 0) {
    const counts = new Map();
    let isStopped = false;
    const turn = () => (isStopped ? new Promise(() => {}) : nextTurn());
    async function record(name, work) {
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const key = `${name} #${counts.get(name)}`;
      for (let turns = delayOf(); turns >= 0; turns--) await turn();
      if (!journal.has(key)) journal.set(key, await work());
      await turn();
      return structuredClone(journal.get(key));
    }
    async function eventOf(type) {
      for (;;) {
        const at = isStopped ? -1 : events.findIndex((event) => event.type === type);
        if (at >= 0) return events.splice(at, 1)[0];
        await turn();
      }
    }
    const step = {
      do: (name, _config, work) => record(name, work),
      sleep: (name) => record(name, () => null),
      waitForEvent: (name, { type }) => record(name, () => eventOf(type)),
    };
    const api = { baseURL: "http://127.0.0.1", accessToken: "key", fetch };
    const connect = (more) =>
      webhooksFor(INSTANCE, step, { orchestrator: "shop", ...api, ...options, ...more }).waiter;
    const stop = () => {
      isStopped = true;
    };
    return {
      output: code(connect(), (name) => record(name, () => null), connect).finally(stop),
      stop,
    };
  }

  function pay(id) {
    ended.set(id, new Date(ended.size).toISOString());
    if (targets.has(id)) call(id);
  }

  return { execute, pay, targets, requests, journal };
}

const create = (waiter, order) => waiter.create("stripe", { match: { "event.order": order } });

async function turns(count) {
  for (let left = count; left > 0; left--) await nextTurn();
}

async function until(condition) {
  for (let left = 100_000; !condition(); left--) {
    assert.ok(left > 0, `Never true: ${condition}`);
    await nextTurn();
  }
}

/** Numbers below `bound` that depend only on the seed. */
function numbers(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

test("branches end in the same order on every replay, and each with its own event", () =>
  replayBranches({}));

test("so do the branches of a run that polls", () => replayBranches({ poll: true }));

async function replayBranches(options) {
  const orders = ["a", "b", "c", "d"];
  for (let seed = 1; seed <= 50; seed++) {
    const below = numbers(seed * 7_919);
    const world = newWorld(new Map(), options);
    const sequences = [];
    const code = (waiter, ownStep) => {
      const sequence = [];
      sequences.push(sequence);
      const branch = async (order, index) => {
        for (let step = 0; step < index; step++) await ownStep(`${order} ${step}`);
        const { event } = await waiter.wait(await create(waiter, order)).unwrap();
        sequence.push(event);
        return event;
      };
      return Promise.all(orders.map(branch));
    };
    const start = () => world.execute(code, () => below(30));

    let run = start();
    for (const unpaid = [...orders]; unpaid.length > 0; ) {
      await turns(below(120));
      world.pay(unpaid.splice(below(unpaid.length), 1)[0]);
      await turns(below(60));
      run.stop();
      run = start();
    }
    await until(() => sequences.at(-1).length === orders.length);
    assert.deepEqual(await run.output, orders);
    assert.deepEqual(await start().output, orders);
    for (const sequence of sequences) {
      assert.deepEqual(sequence, sequences.at(-1).slice(0, sequence.length), `seed ${seed}`);
    }
  }
}

test("options that say neither how to call the run nor how to poll are refused", () => {
  for (const [options, message] of [
    [{}, /needs `orchestrator`.* or `poll: true`/],
    [{ poll: false }, /needs `orchestrator`/],
    [{ poll: "often" }, /poll must be a duration/],
    [{ poll: 30 }, /poll must be a duration/],
    [{ poll: "10ms" }, /poll must be "1s" or more/],
  ]) {
    assert.throws(() => webhooksFor(INSTANCE, {}, options), message);
  }
});

test("the requests for many open waits grow with their number, not with its square", async () => {
  const requestsFor = async (count) => {
    const world = newWorld();
    const ids = Array.from({ length: count }, (_, index) => `order-${index}`);
    const run = world.execute((waiter) => Promise.all(ids.map((id) => waiter.wait(id))));
    await until(() => world.targets.size === count);
    for (const id of ids) {
      world.pay(id);
      await until(() => world.requests.includes(`GET /waiters/${id}`));
    }
    await run.output;
    return world.requests.length;
  };
  assert.equal((await requestsFor(140)) - (await requestsFor(40)), 100 * 4);
});

test("a run has one listener for each deployment, however often it asks for its waiters", async () => {
  const world = newWorld();
  const run = world.execute((waiter, _ownStep, connect) => {
    const elsewhere = connect({ baseURL: "http://localhost" });
    return Promise.all([waiter.wait("a"), connect().wait("b"), elsewhere.wait("c")]);
  });
  await until(() => world.targets.size === 3);
  const types = [..."abc"].map((id) => world.targets.get(id).eventType);
  assert.deepEqual(types, ["waitpoint_any_0", "waitpoint_any_0", "waitpoint_any_1"]);
  for (const id of "cba") world.pay(id);
  assert.deepEqual(
    (await run.output).map(({ output }) => output.event),
    [..."abc"],
  );
});

test("a run that fell asleep under 0.1.0 replays its steps, and is woken by its target", async () => {
  const paid = '{"ok":true,"output":{"event":"deposit"}}';
  const created = (id) => ({ answer: { id, expiresAt: EXPIRES_AT, isCached: false } });
  const recorded = [
    ["hookwait key for create 1ehtk5h338wpn #1", "2f0c1f6e"],
    ["hookwait create 1ehtk5h338wpn #1", created("deposit")],
    ["hookwait read deposit #1", { answer: { text: paid, more: false } }],
    ["hookwait key for create 7j8mtvy9dyl5 #1", "9b7d3a40"],
    ["hookwait create 7j8mtvy9dyl5 #1", created("rest")],
    ["hookwait read rest #1", { answer: { remainingMs: 3_600_000 } }],
    ["hookwait attach rest #1", { answer: { settled: false } }],
  ];
  const world = newWorld(new Map(recorded));
  world.targets.set("rest", { eventType: "rest" });
  const run = world.execute(async (waiter) => {
    const deposit = await waiter.wait(await create(waiter, "deposit")).unwrap();
    const rest = await waiter.wait(await create(waiter, "rest")).unwrap();
    return [deposit.event, rest.event];
  });
  world.pay("rest");
  assert.deepEqual(await run.output, ["deposit", "rest"]);
  const added = [...world.journal.keys()].slice(recorded.length);
  assert.deepEqual(added, ["hookwait wait rest #1", "hookwait read rest #2"]);
  assert.deepEqual(world.requests, ["GET /waiters/rest?peek=true", "GET /waiters/rest"]);
});
