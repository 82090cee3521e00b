import type { JSX } from "preact";
import type { WaiterSummary } from "../../client/core/wire.ts";
import { Condition } from "../components/condition.tsx";
import { ActionButton } from "../components/dialog.tsx";
import { Filters, SelectFilter, statusOptions, TextFilter } from "../components/filters.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { PagedList } from "../components/list.tsx";
import { Empty } from "../components/states.tsx";
import { EndpointLink, IdLink, Status, Tags, Time } from "../components/values.tsx";
import { cancelByTag } from "../dialogs/cancel.tsx";
import { mend } from "../dialogs/mend.tsx";
import { usePage } from "../state/queries.ts";
import { isFiltered, pageQuery, type Query, scopeQuery } from "../state/route.ts";

const STATUSES = statusOptions("All", ["waiting", "resumed", "timed_out", "cancelled"]);

const COLUMNS: Column<WaiterSummary>[] = [
  { name: "Waiter", cell: ({ id }) => <IdLink section="waiters" id={id} /> },
  { name: "Status", cell: (waiter) => <Standing {...waiter} /> },
  { name: "Waits for", kind: "wide", cell: (waiter) => <Condition of={waiter} /> },
  { name: "Endpoint", cell: ({ endpoint }) => <EndpointLink to={endpoint} /> },
  // The first tag only names the endpoint.
  { name: "Tags", cell: ({ tags }) => <Tags tags={tags.slice(1)} /> },
  { name: "Created", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { name: "Ends", cell: ({ settledAt, expiresAt }) => <Time at={settledAt ?? expiresAt} /> },
];

export function WaitersPage({ query }: { query: Query }): JSX.Element {
  const { status, tag } = query;
  const waiters = usePage<WaiterSummary>("/waiters", {
    ...scopeQuery(query),
    "filter[status]": status,
    "filter[tag]": tag,
    ...pageQuery(query),
  });
  const empty = (
    <Empty title={isFiltered(query) ? "No waiter fits these filters" : "No waiters yet"}>
      <p>A waiter appears here as soon as a run creates it.</p>
    </Empty>
  );
  return (
    <>
      <Heading
        title="Waiters"
        detail="Each holds one run until its webhook arrives. Open one to see why it waits."
      >
        <ActionButton opens={({ endpoint, tag }) => mend({ endpoint, tag })}>
          Mend a path
        </ActionButton>
        <ActionButton opens={cancelByTag}>Cancel by tag</ActionButton>
      </Heading>
      <Filters>
        <SelectFilter name="status" options={STATUSES} />
        <TextFilter name="tag" placeholder="A whole tag" />
      </Filters>
      <PagedList from={waiters} noun={["waiter"]} empty={empty}>
        {(rows) => <Table name="Waiters" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />}
      </PagedList>
    </>
  );
}

/** A settled waiter whose callback is stuck has a run that still sleeps. */
function Standing({ status, callbacks }: WaiterSummary): JSX.Element {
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
