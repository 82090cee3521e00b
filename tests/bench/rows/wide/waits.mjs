/** Groups as their members grow in number, and streams as their events do. */

import assert from "node:assert/strict";
import { startDestination } from "../../destination.mjs";
import { sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { Growth, LINEAR, SCALES, serverCpu } from "./growth.mjs";
import { endedStream, endedWaiters, liveStream, liveWaiters, waitingFor } from "./scenes.mjs";

/** A hundred times this is the most that a group or a stream may have. */
export const SMALLEST = Math.min(10, sized(10, 2));
const ENDPOINTS = 5;

export async function groups() {
  const destination = await startDestination();
  const hookwait = await startHookwait();
  const growth = new Growth(serverCpu(hookwait));
  const read = (id, rest = "") => hookwait.api("GET", `/waiters/${id}${rest}`);
  const group = (waiters, waitFor) =>
    hookwait.api("POST", "/groups", { waiters, waitFor, resume: { url: destination.url } });

  async function spread(count) {
    const parts = [];
    for (let n = 0; n < ENDPOINTS; n++) {
      await hookwait.declare();
      parts.push(await liveWaiters(hookwait, Math.ceil(count / ENDPOINTS)));
    }
    return { ids: parts.flatMap((it) => it.ids), events: parts.flatMap((it) => it.events) };
  }

  for (const count of SCALES.map((scale) => scale * SMALLEST)) {
    const time = (work, prepare) => growth.time(work, [count, "members"], LINEAR, prepare);
    const allResume = (members, isWatched) => async () => {
      const { ids, events } = await members(count);
      const { id } = await group(ids, "all");
      return async () => {
        await Promise.all([hookwait.deliver(events), isWatched && read(id, "?wait=60s")]);
        const [{ body }] = await destination.take(1);
        assert.equal(JSON.parse(body).output.resumed.length, ids.length);
      };
    };
    const together = (count) => liveWaiters(hookwait, count);

    await time("Making a group", async () => {
      const { ids } = await together(count);
      return () => group(ids, "all");
    });
    const { id } = await group((await together(count)).ids, "all");
    await time("Reading a group", () => async () => {
      assert.equal((await read(id)).members.length, count);
    });
    await time("Explaining a group", () => () => read(id, "/explain"));
    await time("Making a group of ended waiters", async () => {
      const { ids } = await endedWaiters(hookwait, count);
      return () => group(ids, "all").then(() => destination.take(1));
    });
    await time("Resuming every member", allResume(together, false));
    await time("Resuming every member, with a read held open", allResume(together, true));
    await time("Resuming one member, which cancels the rest", async () => {
      const { ids, events } = await together(count);
      await group(ids, "any");
      return async () => {
        await hookwait.deliver(events.slice(0, 1));
        await destination.take(1);
        assert.equal((await read(ids.at(-1), "?wait=60s")).status, "cancelled");
      };
    });
    await time(`Resuming every member, on ${ENDPOINTS} endpoints`, allResume(spread, false));
  }
  return growth.results();
}

export async function streams() {
  const destination = await startDestination();
  const hookwait = await startHookwait();
  const growth = new Growth(serverCpu(hookwait));

  async function readAll(id, count) {
    for (let after = 0; after < count; ) {
      const { data } = await hookwait.api("GET", `/waiters/${id}/events?after=${after}&wait=60s`);
      assert.equal(data[0].n, after + 1);
      after += data.length;
    }
  }

  for (const count of SCALES.map((scale) => scale * SMALLEST)) {
    const time = (work, prepare) => growth.time(work, [count, "events"], LINEAR, prepare);
    await time("Filling a stream while it is read", async () => {
      const { id, events } = await liveStream(hookwait, count);
      return () => Promise.all([hookwait.deliver(events), readAll(id, count)]);
    });
    await time("Filling a stream that has a target", async () => {
      const { events } = await liveStream(hookwait, count, { resume: { url: destination.url } });
      return () => Promise.all([hookwait.deliver(events), destination.take(count)]);
    });
    const { id, ref } = await endedStream(hookwait, count);
    await time("Reading an ended stream", () => () => readAll(id, count));
    await time("Starting a stream with `lookback`", () => async () => {
      const body = waitingFor(ref, { maxEvents: count, lookback: "1h" });
      const { status } = await hookwait.api("POST", `${hookwait.endpoint}/waiters`, body);
      assert.equal(status, "resumed");
    });
  }
  return growth.results();
}
