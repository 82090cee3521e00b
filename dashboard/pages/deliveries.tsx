import type { JSX } from "preact";
import type { DeliverySummary } from "../../client/core/wire.ts";
import { ActionButton } from "../components/dialog.tsx";
import type { Option } from "../components/fields.tsx";
import { Filters, SelectFilter, statusOptions, TextFilter } from "../components/filters.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { PagedList } from "../components/list.tsx";
import { Empty } from "../components/states.tsx";
import { DeliveryEndpoint, IdLink, None, Status, Time } from "../components/values.tsx";
import { eraseMany } from "../dialogs/erase-many.tsx";
import { formatCount } from "../format.ts";
import { usePage } from "../state/queries.ts";
import { isFiltered, pageQuery, type Query, scopeQuery } from "../state/route.ts";

const STATUSES = statusOptions("All", [
  "succeeded",
  "unmatched",
  "filtered",
  "failed",
  "processing",
  "pending",
]);
const PERIODS: Option[] = [
  ["", "Any time"],
  ["1h", "Last hour"],
  ["1d", "Last 24 hours"],
  ["7d", "Last 7 days"],
];

const COLUMNS: Column<DeliverySummary>[] = [
  {
    name: "Delivery",
    cell: ({ id, replayedFrom }) => (
      <>
        <IdLink section="deliveries" id={id} /> {replayedFrom && <span class="muted">replay</span>}
      </>
    ),
  },
  { name: "Status", cell: ({ status }) => <Status value={status} /> },
  { name: "Event type", kind: "wide", cell: ({ eventType }) => codeOrNone(eventType) },
  { name: "Endpoint", cell: (delivery) => <DeliveryEndpoint of={delivery} /> },
  { name: "Provider's id", kind: "wide", cell: (it) => codeOrNone(it.providerEventId) },
  { name: "Copies", kind: "number", cell: ({ copies }) => formatCount(copies) },
  { name: "Received", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function DeliveriesPage({ query }: { query: Query }): JSX.Element {
  const { status, period, where } = query;
  const deliveries = usePage<DeliverySummary>("/deliveries", {
    ...scopeQuery(query),
    "filter[status]": status,
    "filter[period]": period,
    "filter[where]": where,
    ...pageQuery(query),
  });
  const empty = (
    <Empty title={isFiltered(query) ? "No delivery fits these filters" : "No deliveries yet"}>
      <p>
        A request that fails verification is not a delivery. Its endpoint's page counts it as
        refused.
      </p>
    </Empty>
  );
  return (
    <>
      <Heading title="Deliveries" detail="Verified events, and where each one went.">
        <ActionButton opens={eraseMany}>Erase data</ActionButton>
      </Heading>
      <Filters>
        <SelectFilter name="status" options={STATUSES} />
        <SelectFilter name="period" options={PERIODS} />
        <TextFilter name="where" label="Content" placeholder="event.type == 'paid'" />
      </Filters>
      <PagedList from={deliveries} noun={["delivery", "deliveries"]} empty={empty}>
        {(rows) => (
          <Table name="Deliveries" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />
        )}
      </PagedList>
    </>
  );
}

function codeOrNone(text: string | null): JSX.Element {
  return text ? <code>{text}</code> : <None />;
}
