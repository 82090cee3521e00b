/** Run code that every engine executes. It is bundled into sandboxes, so it imports nothing else. */

import * as hookwait from "hookwait";

const paymentOf = (orderId, options) => ({
  match: { "event.data.object.metadata.orderId": orderId },
  ...options,
});

const intentOf = ({ event }) => event.data.object.id;

const createAll = (waiter, orderIds, options) =>
  Promise.all(orderIds.map((id) => waiter.create("stripe", paymentOf(id, options))));

function describe(error) {
  const classes = Object.entries(hookwait)
    .filter(([name, type]) => name.endsWith("Error") && error instanceof type)
    .map(([name]) => name)
    .sort();
  return { name: error.name, message: error.message, reason: error.reason ?? null, classes };
}

const SCENARIOS = {
  async one({ waiter }, { orderId, options }) {
    const result = await waiter.wait(await waiter.create("stripe", paymentOf(orderId, options)));
    return result.ok ? intentOf(result.output) : describe(result.error);
  },

  byId: async ({ waiter }, { waiterId }) => intentOf(await waiter.wait(waiterId).unwrap()),

  refusedWait: ({ waiter }, { waiterId }) =>
    waiter.wait(waiterId).catch((error) => {
      if (!(error instanceof hookwait.ApiError)) throw error;
      return error.message;
    }),

  async inTurn({ waiter }, { orderIds }) {
    const intents = [];
    for (const orderId of orderIds) {
      const created = await waiter.create("stripe", paymentOf(orderId));
      intents.push(intentOf(await waiter.wait(created).unwrap()));
    }
    return intents;
  },

  async together({ waiter }, { orderIds }) {
    const created = await createAll(waiter, orderIds);
    const outputs = await Promise.all([...created, created[0]].map((w) => waiter.wait(w).unwrap()));
    return outputs.map(intentOf);
  },

  /** Each branch waits twice, and between its waits takes more steps than another's wait does. */
  branches: ({ waiter }, { orderIds }) =>
    Promise.all(
      orderIds.map(async (id) => {
        const deposit = await waiter.wait(await waiter.create("stripe", paymentOf(id))).unwrap();
        for (const step of ["a", "b"]) {
          await waiter.cancel(await waiter.create("stripe", paymentOf(`${id}-${step}`)));
        }
        const rest = await waiter.create("stripe", paymentOf(`${id}-rest`));
        return [deposit, await waiter.wait(rest).unwrap()].map(intentOf);
      }),
    ),

  /** The winner is noted in a step of the run's own, so that a replay with another would show. */
  async race({ waiter }, { orderIds, lastId }, own) {
    const created = await createAll(waiter, orderIds);
    const winner = await Promise.race(created.map((w) => waiter.wait(w).unwrap().then(intentOf)));
    const noted = await own.step("note", winner);
    await own.nap();
    await waiter.cancel(created[0]);
    const last = await waiter.wait(await waiter.create("stripe", paymentOf(lastId))).unwrap();
    await own.nap();
    return { winner, noted, last: intentOf(last) };
  },

  raceById: async ({ waiter }, { waiterIds }) =>
    intentOf(await Promise.race(waiterIds.map((id) => waiter.wait(id).unwrap()))),

  /** Takes each result as it comes, by racing the same promises again. */
  async asTheyCome({ waiter }, { orderIds }, own) {
    const created = await createAll(waiter, orderIds);
    const open = new Map(created.map((w, at) => [`pi_${orderIds[at]}`, waiter.wait(w).unwrap()]));
    const intents = [];
    while (open.size > 1) {
      const intent = intentOf(await Promise.race(open.values()));
      open.delete(intent);
      intents.push(await own.step(`note ${intents.length}`, intent));
    }
    return [...intents, intentOf(await [...open.values()][0])];
  },

  /** The later branch takes steps of its own, and its waiter expires sooner. */
  uneven: ({ waiter }, { orderIds }, own) =>
    Promise.all(
      orderIds.map(async (id, at) => {
        for (let step = 0; step < 3 * at; step++) await own.step(`prepare ${id} ${step}`, step);
        const created = await waiter.create("stripe", paymentOf(id, { timeout: `${9 - at}h` }));
        const intent = intentOf(await waiter.wait(created).unwrap());
        await own.step(`ship ${id}`, intent);
        await waiter.cancel(await waiter.create("stripe", paymentOf(`${id}-shipped`)));
        return intent;
      }),
    ),

  async reminded({ waiter }, { orderId, reminders }) {
    const created = await waiter.create("stripe", paymentOf(orderId));
    const soFar = [];
    while (soFar.length < reminders) soFar.push(await waiter.wait(created, { for: "1s" }));
    await waiter.create("stripe", paymentOf(`${orderId}-reminded`));
    return [...soFar, intentOf(await waiter.wait(created, { for: "1h" }).unwrap())];
  },

  async twice({ waiter }, { orderId }) {
    const created = await waiter.create("stripe", paymentOf(orderId));
    const first = await waiter.wait(created).unwrap();
    return [first, await waiter.wait(created, { for: "1h" }).unwrap()].map(intentOf);
  },

  /** Waits for a waiter of its own, and for one that other runs may share. */
  async ownAndShared({ waiter }, { orderIds: [ownId, sharedId] }) {
    const idempotencyKey = hookwait.idempotencyKeys.create(sharedId, { scope: "global" });
    const shared = await waiter.create("stripe", paymentOf(sharedId, { idempotencyKey }));
    const own = await waiter.create("stripe", paymentOf(ownId));
    await Promise.all([waiter.wait(shared), waiter.wait(own)]);
  },

  /** A first look finds nothing, and then the same group is waited for in earnest. */
  async firstOf({ waiter }, { orderIds }) {
    const [paid, failed, abandoned] = await createAll(waiter, orderIds);
    const soFar = await waiter.any({ paid, failed, abandoned }, { for: "0s" });
    const { key, output } = await waiter.any({ paid, failed, abandoned });
    const loser = await waiter.wait(paid);
    return { soFar, key, intent: intentOf(output), loser: loser.error.name };
  },

  allOf: async ({ waiter }, { waiterIds }) =>
    (await waiter.all(waiterIds)).map(({ event }) => [
      event.data.object.id,
      event.data.object.filler?.length ?? 0,
    ]),

  async someOf({ waiter }, { waiterIds }) {
    const winners = await waiter.some(waiterIds, 2, { rest: "keep" });
    return winners.map(({ key, output }) => [key, intentOf(output)]);
  },

  async failing({ waiter }, { waiterIds: [paid, cancelled, expired] }) {
    const results = await waiter.allSettled({ paid, cancelled, expired });
    return {
      paid: intentOf(results.paid.output),
      errors: [results.cancelled.error.name, results.expired.error.name],
      all: (await waiter.all([paid, cancelled]).catch(describe)).classes,
      any: (await waiter.any([cancelled, expired]).catch(describe)).classes,
      none: await waiter.all([]),
    };
  },

  groupById: async ({ waiter }, { groupId }) => waiter.wait(groupId).unwrap(),

  /** With `isShown` each event makes a waiter, so that a test can tell that it came in time. */
  async streamed({ waiter }, { orderId, options, isShown }) {
    const stream = await waiter.create("stripe", paymentOf(orderId, options));
    const seen = [];
    try {
      for await (const { n, event } of waiter.events(stream)) {
        const { step, filler } = event.data.object;
        seen.push([n, filler?.length ?? step]);
        if (isShown) await waiter.create("stripe", paymentOf(`${orderId}-${n}`));
      }
    } catch (error) {
      // Workflows pauses an instance by throwing.
      if (!(error instanceof hookwait.HookwaitError)) throw error;
      seen.push(describe(error).classes);
    }
    return seen;
  },

  async approved({ waiter }, { tag }) {
    const approval = { title: "Ship it?", choices: ["ship", "hold"], comment: true };
    const asked = await waiter.create("approvals", { approval, tags: tag });
    const { choice, comment } = (await waiter.wait(asked).unwrap()).event;
    return { choice, comment, url: asked.url };
  },

  async cancelledBeside({ waiter }, { orderId }) {
    const created = await waiter.create("stripe", paymentOf(orderId));
    const [{ error }] = await Promise.all([waiter.wait(created), waiter.cancel(created)]);
    return error.name;
  },

  async ownUrls({ waiter }, { tag, count }) {
    const intents = [];
    while (intents.length < count) {
      const created = await waiter.create("stripe", { tags: tag });
      intents.push(intentOf(await waiter.wait(created).unwrap()));
    }
    return intents;
  },

  async twins({ waiter }) {
    await waiter.create("stripe");
    return waiter.create("stripe").then(() => "created", describe);
  },

  async large({ waiter }, { orderId }) {
    const { event } = await waiter.wait(await waiter.create("stripe", paymentOf(orderId))).unwrap();
    const { filler, big, small } = event.data.object;
    return { big, small, length: filler.length, rest: filler.replaceAll('😀"€', "") };
  },

  async keys({ waiter }, { orderId }) {
    const ids = {};
    for (const scope of ["none", "string", "run", "attempt", "global"]) {
      const special = { none: undefined, string: orderId };
      const idempotencyKey =
        scope in special ? special[scope] : hookwait.idempotencyKeys.create(orderId, { scope });
      const create = () => waiter.create("stripe", paymentOf(orderId, { idempotencyKey }));
      ids[scope] = [(await create()).id, (await create()).id];
    }
    return ids;
  },

  async cancelled({ waiter }, { orderId }) {
    const created = await waiter.create("stripe", paymentOf(orderId));
    const cancel = await waiter.cancel(created);
    return { cancel, error: await waiter.wait(created).unwrap().catch(describe) };
  },

  async refusals({ waiter }, { orderId }) {
    return [
      await waiter.create("nowhere", paymentOf(orderId)).catch(describe),
      await waiter.create("stripe", paymentOf(orderId, { filter: "event.a =" })).catch(describe),
      await waiter.create("stripe", paymentOf(orderId, { timeout: "91d" })).catch(describe),
      await waiter.create("stripe", paymentOf(2 ** 53)).catch(describe),
      await waiter.wait("waitpoint_unknown").catch(describe),
      await waiter.wait("waitpoint_unknown", { for: "an hour" }).catch(describe),
    ];
  },

  uncaught: ({ waiter }, { endpoint, options }) => waiter.create(endpoint, options),
};

/**
 * `connect(options)` is the engine's `webhooksFor`. `own.step(name, value)` records a value in a step
 * of the run's own, and `own.nap()` takes one of the engine's own sleeps.
 */
export function runScenario(connect, { scenario, adapter, ...input }, own) {
  return SCENARIOS[scenario](connect(adapter), input, own);
}
