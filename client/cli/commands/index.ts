/** Every command by its name, in the order of the help and the manual. */

import type { Command } from "../command.ts";

/** Each is loaded only when it is wanted, so that the program starts sooner. */
export const COMMANDS = new Map<string, () => Promise<Command>>(
  Object.entries({
    dev: async () => (await import("./dev.ts")).dev,
    init: async () => (await import("./init.ts")).init,
    deploy: async () => (await import("./deploy.ts")).deploy,
    doctor: async () => (await import("./doctor.ts")).doctor,
    apply: async () => (await import("./apply.ts")).apply,
    secret: async () => (await import("./secret.ts")).secret,
    reseal: async () => (await import("./reseal.ts")).reseal,
    send: async () => (await import("./send.ts")).send,
    listen: async () => (await import("./listen.ts")).listen,
    overview: async () => (await import("./overview.ts")).overview,
    search: async () => (await import("./search.ts")).search,
    endpoints: async () => (await import("./endpoints.ts")).endpoints,
    waiters: async () => (await import("./waiters.ts")).waiters,
    events: async () => (await import("./events.ts")).events,
    deliveries: async () => (await import("./deliveries.ts")).deliveries,
    callbacks: async () => (await import("./callbacks.ts")).callbacks,
    tail: async () => (await import("./tail.ts")).tail,
    explain: async () => (await import("./explain.ts")).explain,
    resolve: async () => (await import("./repairs.ts")).resolve,
    rematch: async () => (await import("./repairs.ts")).rematch,
    cancel: async () => (await import("./repairs.ts")).cancel,
    redeliver: async () => (await import("./callbacks.ts")).redeliver,
    replay: async () => (await import("./replay.ts")).replay,
    "callbacks cancel": async () => (await import("./callbacks.ts")).cancelCallbacks,
    erase: async () => (await import("./erase.ts")).erase,
    keys: async () => (await import("./keys.ts")).keys,
    "keys create": async () => (await import("./keys.ts")).createKey,
    "keys delete": async () => (await import("./keys.ts")).deleteKey,
    "keys current": async () => (await import("./keys.ts")).currentKey,
  }),
);
