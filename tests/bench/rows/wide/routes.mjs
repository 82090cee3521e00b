/** Every operation and list filter in the OpenAPI file, as the deployment's records grow. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startDestination } from "../../destination.mjs";
import { ROOT, sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { FLAT, Growth, LINEAR, SCALES, serverCpu } from "./growth.mjs";
import { filterValues, OPERATIONS, variants } from "./operations.mjs";
import { History, IDLE_RELAY, TENANT } from "./scenes.mjs";

const RECORDS = sized(100, 10);
const PAGE = 25;
/** Every event has these, and no waiter has looked back by them. */
const LOOKBACK_PATHS = ["event.id", "header.content-type", "header.content-length"];

export async function routes() {
  const described = describedOperations();
  const destination = await startDestination();
  const subscribers = [{ id: "audit", filter: "event.audit == true", relay: IDLE_RELAY }];
  // With a receiver of its own, so that no probe is counted among the callbacks.
  const vars = { ORCHESTRATORS: { app: { type: "http", url: (await startDestination()).url } } };
  const hookwait = await startHookwait({ vars, definition: { tenantId: TENANT, subscribers } });
  const history = new History(hookwait, destination);
  const growth = new Growth(serverCpu(hookwait));
  for (const scale of SCALES) {
    await history.growTo(RECORDS * scale);
    const scene = { hookwait, history, destination };
    const time = (name, operation, prepare, limit) =>
      growth.time(name, [history.records, "records"], limit, async () => {
        const call = await prepare(scene);
        return () => follow(hookwait, operation, call);
      });
    await growth.timeOnce("A shape's first `lookback`", [history.records, "records"], LINEAR, () =>
      hookwait.createWaiters([
        {
          match: { [LOOKBACK_PATHS[SCALES.indexOf(scale)]]: "none", "event.ref": "none" },
          lookback: "1h",
        },
      ]),
    );
    for (const operation of described) {
      const { name, operationId, filters, isWide } = operation;
      const prepare = OPERATIONS[operationId];
      await time(name, operation, prepare, isWide ? LINEAR : FLAT);
      for (const filter of filters) {
        const query = { [`filter[${filter}]`]: filterValues(scene, operationId)[filter] };
        assert(Object.values(query)[0], `No value for ${operationId}'s filter by ${filter}`);
        await time(`${name} by ${filter}`, operation, withQuery(prepare, query), LINEAR);
      }
      for (const [label, variant] of Object.entries(variants[operationId] ?? {})) {
        await time(`${name}, ${label}`, operation, variant, LINEAR);
      }
    }
  }
  return growth.results();
}

function describedOperations() {
  const { paths } = JSON.parse(readFileSync(join(ROOT, "docs/openapi.json"), "utf8"));
  return Object.entries(paths).flatMap(([path, { parameters: _inPath, ...methods }]) =>
    Object.entries(methods).map(([verb, { operationId, parameters = [] }]) => {
      const method = verb.toUpperCase();
      assert(OPERATIONS[operationId], `${method} ${path} is not timed: add it to operations.mjs`);
      const names = parameters.map(({ name }) => name);
      const filters = names.flatMap((name) => /^filter\[(.+)\]$/.exec(name)?.[1] ?? []);
      const name = `\`${method} ${path.replace("/api/v1/webhooks", "…")}\``;
      // These may go through, or count, many records or endpoints. The rest have one to work on.
      const isWide =
        filters.length > 0 || names.includes("page[after]") || operationId === "getStats";
      return { name, method, path, operationId, filters, isWide };
    }),
  );
}

const withQuery = (prepare, query) => async (scene) => {
  const call = await prepare(scene);
  return { ...call, query: { ...call.query, ...query }, mustFind: !query["filter[health]"] };
};

/** Follows a list until it has given a page's worth, and anything else that is paged to its end. */
async function follow(hookwait, { method, path }, call) {
  const { body, headers, status = 200, mustFind } = call;
  const own = { endpoint: hookwait.endpoint.split("/").at(-1), ...call };
  const url = new URL(
    call.url ?? hookwait.url + path.replace(/\{(\w+)\}/g, (_, name) => own[name]),
  );
  url.search = new URLSearchParams(call.query);
  const init = {
    method,
    headers: { authorization: `Bearer ${hookwait.apiKey}`, ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
    redirect: "manual",
  };
  for (let found = 0; found < PAGE; ) {
    const response = await fetch(url, init);
    const text = await response.text();
    assert.equal(response.status, status, `${method} ${url}: ${text}`);
    const isJson = response.headers.get("content-type")?.includes("json");
    const { data, pagination } = isJson ? JSON.parse(text) : {};
    found += data?.length ?? 0;
    if (!pagination?.next) return assert(!(mustFind && data) || found > 0, `${url} found nothing`);
    url.searchParams.set("page[after]", pagination.next);
  }
}
