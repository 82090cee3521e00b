/** Deliveries that each resume one waiter, beside a floor that also sends one POST. */

import assert from "node:assert/strict";
import { startDestination } from "../destination.mjs";
import { newOrders, orderOf, signedEvents } from "../events.mjs";
import { elapsedMs, watchCpu } from "../load.mjs";
import { options, rounds, sized } from "../options.mjs";
import { profile } from "../profile.mjs";
import { PREVIOUS, rateResult, slowdownResult } from "../report.mjs";
import { checkCallbacks, startFloor, startHookwait, waiterFor } from "../servers.mjs";
import { besidePrevious, compare, interleave, percentile } from "../statistics.mjs";

const AGAINST = "the floor with a POST";

export async function resume() {
  const load = { rounds: rounds(15), count: sized(2_000), connections: 64 };
  const runs = await besideFloor("resume", load, (answers, callbacks) => ({
    rate: (1000 * answers.length) / elapsedMs(answers, callbacks),
  }));
  const work = "Deliveries that each resume one waiter, callback included, 64 connections";
  const rates = compare(runs.hookwait, runs.floor, "rate");
  return [rateResult(work, rates, AGAINST, 0.8), ...besidePrevious(runs)];
}

/** At a steady rate that both sides sustain. Flat out, this would only measure a queue. */
export async function latency() {
  const load = { rounds: rounds(15), count: sized(300), everyMs: 5, warmUps: 10 };
  const runs = await besideFloor("latency", load, (answers, callbacks) => {
    const times = answers.map(({ sentAt }, index) => callbacks[index].at - sentAt);
    return { p50: percentile(times, 50), p99: percentile(times, 99) };
  });
  return Object.entries({ p50: 1.4, p99: 2 }).flatMap(([figure, atMost]) => {
    const against = (baseline) => compare(runs.hookwait, baseline, figure);
    return [
      slowdownResult(
        `Time from delivery to callback, ${figure}`,
        against(runs.floor),
        AGAINST,
        atMost,
      ),
      ...(runs.previous ? [slowdownResult("The same", against(runs.previous), PREVIOUS)] : []),
    ];
  });
}

/** `figuresOf` gets a run's answers and callbacks, both in the order of its events. */
async function besideFloor(name, { rounds, count, warmUps, ...pace }, figuresOf) {
  const destination = await startDestination();
  const hookwait = await startHookwait();
  const floor = await startFloor({ callbackUrl: destination.url });

  async function run(server, orders, check) {
    const requests = signedEvents(server.ingestUrl, orders);
    const cpuSince = watchCpu(server, count);
    const answers = await server.deliver(requests, pace);
    const callbacks = await destination.take(count);
    const cpu = cpuSince();
    return { ...figuresOf(answers, await check(callbacks)), ...cpu };
  }

  async function prepare(hookwait) {
    const orders = newOrders(count);
    const bodies = orders.map((order) => waiterFor(order, { url: destination.url }));
    const ids = await hookwait.createWaiters(bodies);
    return () =>
      run(hookwait, orders, async (callbacks) => {
        await hookwait.callbacksAccepted();
        return checkCallbacks(callbacks, ids, orders);
      });
  }

  const side = (server) => async () => (await prepare(server))();
  const runs = await interleave(
    rounds,
    {
      hookwait: side(hookwait),
      floor() {
        const orders = newOrders(count);
        return run(floor, orders, (posts) => checkPosts(posts, orders));
      },
      ...(options.previous && { previous: side(await startHookwait({ build: options.previous })) }),
    },
    warmUps,
  );
  await profile(name, hookwait, () => prepare(hookwait));
  return runs;
}

function checkPosts(posts, orders) {
  const byOrder = new Map(posts.map((post) => [orderOf(JSON.parse(post.body)), post]));
  assert(posts.length === orders.length && orders.every((order) => byOrder.has(order)));
  return orders.map((order) => byOrder.get(order));
}
