import type { JSX } from "preact";
import type { DeliverySummary } from "../../client/core/wire.ts";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { endpointOptions, PagedList, SelectFilter, statusOptions } from "../components/list.tsx";
import { Empty } from "../components/states.tsx";
import { EndpointLink, IdLink, None, Status, Time } from "../components/values.tsx";
import { formatCount } from "../format.ts";
import { useEndpoints, usePage } from "../state/queries.ts";
import { pageQuery, type Query } from "../state/route.ts";

const STATUSES = statusOptions([
  "succeeded",
  "unmatched",
  "filtered",
  "failed",
  "processing",
  "pending",
]);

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
  { name: "Endpoint", cell: ({ endpoint }) => <EndpointLink to={endpoint} /> },
  {
    name: "Provider's id",
    kind: "wide",
    cell: ({ externalDeliveryId }) =>
      externalDeliveryId ? <code>{externalDeliveryId}</code> : <None />,
  },
  { name: "Copies", kind: "number", cell: ({ copies }) => formatCount(copies) },
  { name: "Received", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function DeliveriesPage({ query }: { query: Query }): JSX.Element {
  const { endpoint, status, period } = query;
  const endpoints = useEndpoints();
  const deliveries = usePage<DeliverySummary>("/deliveries", {
    "filter[endpoint]": endpoint,
    "filter[status]": status,
    "filter[period]": period,
    ...pageQuery(query),
  });
  const empty = (
    <Empty title={status || period ? "No delivery fits these filters" : "No deliveries yet"}>
      <p>
        A request that fails verification is not a delivery. Its endpoint's page counts it as
        refused.
      </p>
    </Empty>
  );
  return (
    <>
      <Heading title="Deliveries" detail="Verified events, and where each one went." />
      <div class="filters">
        <SelectFilter
          name="endpoint"
          value={endpoint}
          options={[["", "All"], ...endpointOptions(endpoints.data)]}
        />
        <SelectFilter name="status" value={status} options={[["", "All"], ...STATUSES]} />
        <SelectFilter
          name="period"
          value={period}
          options={[
            ["", "Any time"],
            ["1h", "Last hour"],
            ["1d", "Last 24 hours"],
            ["7d", "Last 7 days"],
          ]}
        />
      </div>
      <PagedList from={deliveries} empty={empty}>
        {(rows) => (
          <Table name="Deliveries" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />
        )}
      </PagedList>
    </>
  );
}
