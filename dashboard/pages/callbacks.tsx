import type { JSX } from "preact";
import { cancelAll, redeliverAll } from "../../client/core/management.ts";
import type { Callback } from "../../client/core/wire.ts";
import { CallbackTable } from "../components/callback-table.tsx";
import { Heading } from "../components/layout.tsx";
import {
  endpointOptions,
  PagedList,
  SelectFilter,
  statusOptions,
  TextFilter,
} from "../components/list.tsx";
import { Empty } from "../components/states.tsx";
import { plural } from "../format.ts";
import { ask, type Prompt } from "../state/feedback.ts";
import { useEndpoints, usePage } from "../state/queries.ts";
import { pageQuery, type Query } from "../state/route.ts";
import { request } from "../state/session.ts";

const UNACCEPTED = "failed,pending";
const STATUSES = statusOptions(["failed", "pending", "accepted", "cancelled"]);

export function CallbacksPage({ query }: { query: Query }): JSX.Element {
  const { endpoint, destination, status = UNACCEPTED } = query;
  const endpoints = useEndpoints();
  const filters = {
    "filter[status]": status,
    "filter[endpoint]": endpoint,
    "filter[destination]": destination,
  };
  const callbacks = usePage<Callback>("/callbacks", { ...filters, ...pageQuery(query) });
  const canChange = callbacks.data?.data.some((it) => ["failed", "pending"].includes(it.status));
  const isFiltered = Boolean(endpoint || destination) || status !== UNACCEPTED;
  const empty = (
    <Empty
      title={isFiltered ? "No callback fits these filters" : "No callback is failed or pending"}
    >
      <p>
        One that is refused stays pending while it is retried, for up to 3 days, and then fails.
      </p>
    </Empty>
  );
  return (
    <>
      <Heading
        title="Callbacks"
        detail="The signed requests that wake your runs and reach your subscribers."
      >
        {canChange && (
          <>
            <button type="button" onClick={() => ask(cancel(filters))}>
              Cancel all
            </button>
            <button type="button" class="primary" onClick={() => ask(redeliver(filters))}>
              Redeliver all
            </button>
          </>
        )}
      </Heading>
      <div class="filters">
        <SelectFilter
          name="endpoint"
          value={endpoint}
          options={[["", "All"], ...endpointOptions(endpoints.data)]}
        />
        <SelectFilter
          name="status"
          value={status}
          options={[[UNACCEPTED, "Failed or pending"], ...STATUSES]}
        />
        <TextFilter name="destination" value={destination} hint="Origin or orchestrator" />
      </div>
      <PagedList from={callbacks} empty={empty}>
        {(rows) => <CallbackTable callbacks={rows} showOrigin />}
      </PagedList>
    </>
  );
}

function redeliver(filters: Query): Prompt {
  return {
    title: "Redeliver these callbacks?",
    body: <p>Every callback that fits the filters is sent now, including those on other pages.</p>,
    action: {
      label: "Redeliver",
      async run(_, report) {
        const queued = (count: number): string => `${plural(count, "callback")} queued`;
        const total = await redeliverAll({ request }, filters, (n) =>
          report(`${queued(n)} so far.`),
        );
        return `${queued(total)}.`;
      },
    },
  };
}

function cancel(filters: Query): Prompt {
  return {
    title: "Cancel these callbacks?",
    body: (
      <p>
        No callback that fits the filters is sent again, including those on other pages. Their runs
        and subscribers are not told.
      </p>
    ),
    action: {
      label: "Cancel callbacks",
      destructive: true,
      async run(_, report) {
        const cancelled = (count: number): string => `${plural(count, "callback")} cancelled`;
        const total = await cancelAll({ request }, filters, (n) =>
          report(`${cancelled(n)} so far.`),
        );
        return `${cancelled(total)}.`;
      },
    },
  };
}
