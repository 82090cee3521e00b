import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Endpoint, WaiterSummary } from "../../client/core/wire.ts";
import { Condition } from "../components/condition.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import {
  endpointOptions,
  PagedList,
  SelectFilter,
  statusOptions,
  TextFilter,
} from "../components/list.tsx";
import { Empty, Loaded } from "../components/states.tsx";
import { IdLink, Status, Tags, Time } from "../components/values.tsx";
import { apiPath, useEndpoints, usePage } from "../state/queries.ts";
import { changedHref, pageQuery, type Query } from "../state/route.ts";
import { NoEndpoints } from "./endpoints.tsx";

const STATUSES = statusOptions(["waiting", "resumed", "timed_out", "cancelled"]);

const COLUMNS: Column<WaiterSummary>[] = [
  { name: "Waiter", cell: ({ id }) => <IdLink section="waiters" id={id} /> },
  { name: "Status", cell: (waiter) => <Progress {...waiter} /> },
  { name: "Waits for", kind: "wide", cell: (waiter) => <Condition of={waiter} /> },
  // The first tag only names the endpoint.
  { name: "Tags", cell: ({ tags }) => <Tags tags={tags.slice(1)} /> },
  { name: "Created", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { name: "Ends", cell: ({ settledAt, expiresAt }) => <Time at={settledAt ?? expiresAt} /> },
];

export function WaitersPage({ query }: { query: Query }): JSX.Element {
  const endpoints = useEndpoints();
  return (
    <>
      <Heading
        title="Waiters"
        detail="Each holds one run until its webhook arrives. Open one to see why it waits."
      />
      {query.endpoint ? (
        <WaiterList endpoint={query.endpoint} endpoints={endpoints.data} query={query} />
      ) : (
        <div class="card">
          <Loaded from={endpoints}>{(all) => <ChooseEndpoint from={all} />}</Loaded>
        </div>
      )}
    </>
  );
}

/** Waiters are listed per endpoint, so an address that names none goes to the busiest. */
function ChooseEndpoint({ from }: { from: Endpoint[] }): JSX.Element | null {
  const busiest = from.toSorted((a, b) => b.liveWaiters - a.liveWaiters)[0]?.declaredId;
  useEffect(() => {
    if (busiest) location.replace(changedHref({ endpoint: busiest }));
  }, [busiest]);
  return busiest ? null : <NoEndpoints />;
}

interface WaiterListProps {
  endpoint: string;
  endpoints: Endpoint[] | undefined;
  query: Query;
}

function WaiterList({ endpoint, endpoints, query }: WaiterListProps): JSX.Element {
  const { status, tag } = query;
  const waiters = usePage<WaiterSummary>(apiPath("endpoints", endpoint, "/waiters"), {
    "filter[status]": status,
    "filter[tag]": tag,
    ...pageQuery(query),
  });
  const empty = (
    <Empty title={status || tag ? "No waiter fits these filters" : "No waiters yet"}>
      <p>A waiter appears here as soon as a run creates it on this endpoint.</p>
    </Empty>
  );
  return (
    <>
      <div class="filters">
        <SelectFilter name="endpoint" value={endpoint} options={endpointOptions(endpoints)} />
        <SelectFilter name="status" value={status} options={[["", "All"], ...STATUSES]} />
        <TextFilter name="tag" value={tag} hint="A whole tag" />
      </div>
      <PagedList from={waiters} empty={empty}>
        {(rows) => <Table name="Waiters" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />}
      </PagedList>
    </>
  );
}

/** A settled waiter whose callback is stuck has a run that still sleeps. */
function Progress({ status, callbacks }: WaiterSummary): JSX.Element {
  const stuck = callbacks.find((callback) => callback.status !== "accepted" && callback.lastError);
  return (
    <>
      <Status value={status} />
      {stuck && (
        <p class="problem">Callback {stuck.status === "pending" ? "retrying" : stuck.status}</p>
      )}
    </>
  );
}
