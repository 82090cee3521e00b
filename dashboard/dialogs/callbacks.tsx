/** Sending callbacks again, and calling them off. */

import type { JSX } from "preact";
import { cancelAll, redeliverAll, redeliverDelivery } from "../../client/core/management.ts";
import type { Delivery, Redelivered, Waiter } from "../../client/core/wire.ts";
import { Facts } from "../components/layout.tsx";
import { label, plural } from "../format.ts";
import type { Action, Prompt } from "../state/feedback.ts";
import { apiPath } from "../state/queries.ts";
import { type Query, scopeQuery } from "../state/route.ts";
import { api, request } from "../state/session.ts";

/** A delivery lists no more of its callbacks than this. */
const MOST_LISTED = 100;

/** The list's filters, as the API takes them. */
export function callbackFilters(query: Query): Query {
  return {
    ...scopeQuery(query),
    "filter[status]": query.status ?? "failed,pending",
    "filter[destination]": query.destination,
  };
}

export function redeliverListed(query: Query): Prompt {
  return {
    title: "Redeliver these callbacks?",
    body: (
      <>
        <p>
          Each is sent now, under its own id. One is left out if its event was erased, or its
          subscriber removed.
        </p>
        {filtersOf(query)}
      </>
    ),
    action: { label: "Redeliver", ...forAll(redeliverAll, query, "sent", "queued") },
  };
}

export function cancelListed(query: Query): Prompt {
  return {
    title: "Cancel these callbacks?",
    body: (
      <>
        <p>None of them is sent again, so their runs and subscribers are not told.</p>
        {filtersOf(query)}
      </>
    ),
    action: {
      label: "Cancel callbacks",
      destructive: true,
      ...forAll(cancelAll, query, "cancelled", "cancelled"),
    },
  };
}

function filtersOf({ endpoint, tenant, status, destination }: Query): JSX.Element {
  return (
    <Facts
      of={{
        Endpoint: endpoint ?? "All",
        Tenant: tenant,
        Status: label(status ?? "failed or pending"),
        Destination: destination ?? "All",
      }}
    />
  );
}

function forAll(
  change: typeof redeliverAll,
  query: Query,
  willBe: string,
  were: string,
): Pick<Action, "preview" | "run"> {
  const filters = callbackFilters(query);
  const callbacks = (count: number): string => plural(count, "callback");
  return {
    async preview(_, report) {
      const count = await change(api, { ...filters, dryRun: "true" }, (soFar) =>
        report(`Counting: ${callbacks(soFar)} so far.`),
      );
      if (count > 0) return { says: `${callbacks(count)} will be ${willBe}.`, isPossible: true };
      return { says: `No callback that fits these filters can be ${willBe}.`, isPossible: false };
    },
    async run(_, report) {
      const count = await change(api, filters, (soFar) =>
        report(`${callbacks(soFar)} ${were} so far.`),
      );
      return `${callbacks(count)} ${were}.`;
    },
  };
}

export function redeliverWaiter({ id, callbacks }: Waiter): Prompt {
  return {
    title: "Send this waiter's callbacks again?",
    body: (
      <p>
        This calls its {plural(callbacks.length, "target")} now, even one that has accepted. The
        body and <code>webhook-id</code> are the same as before.
      </p>
    ),
    action: {
      label: "Redeliver",
      async run() {
        const path = apiPath("waiters", id, "/redeliver");
        const { redelivered } = await request<Redelivered>("POST", path);
        return `${plural(redelivered, "callback")} queued.`;
      },
    },
  };
}

/** How many of the callbacks that a delivery lists have yet to be accepted. */
export function owedBy({ callbacks }: Delivery): number {
  return callbacks.filter(({ status }) => status === "pending" || status === "failed").length;
}

export function retryDelivery(delivery: Delivery): Prompt {
  const { id } = delivery;
  const count = owedBy(delivery);
  return {
    title: "Retry this delivery now?",
    body: (
      <p>
        This sends the {plural(count, "callback")}
        {count === MOST_LISTED && " or more"} that it still owes, each under its own id. Whoever has
        accepted it is not called again.
      </p>
    ),
    action: {
      label: "Retry now",
      async run(_, report) {
        const queued = (soFar: number): string => `${plural(soFar, "callback")} queued`;
        const total = await redeliverDelivery(api, id, (n) => report(`${queued(n)} so far.`));
        return total > 0
          ? `${queued(total)}.`
          : "Nothing was queued: it owes no callback any more.";
      },
    },
  };
}
