import type { JSX } from "preact";
import { redeliverAll } from "../../client/core/management.ts";
import type { Callback, Page } from "../../client/core/wire.ts";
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
import { useEndpoints } from "../state/queries.ts";
import { useGet } from "../state/resource.ts";
import { pageQuery, type Query } from "../state/route.ts";
import { request } from "../state/session.ts";

const UNACCEPTED = "failed,pending";
const STATUSES = statusOptions(["failed", "pending", "accepted"]);

export function CallbacksPage({ query }: { query: Query }): JSX.Element {
  const { endpoint, destination, status = UNACCEPTED } = query;
  const endpoints = useEndpoints();
  const filters = {
    "filter[status]": status,
    "filter[endpoint]": endpoint,
    "filter[destination]": destination,
  };
  const callbacks = useGet<Page<Callback>>("/callbacks", { ...filters, ...pageQuery(query) });
  const canRedeliver = callbacks.data?.data.some((callback) => callback.status !== "accepted");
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
        {canRedeliver && (
          <button type="button" class="primary" onClick={() => ask(redeliver(filters))}>
            Redeliver all
          </button>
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
      async run() {
        const redelivered = await redeliverAll({ request }, filters);
        return `${plural(redelivered, "callback")} queued.`;
      },
    },
  };
}
