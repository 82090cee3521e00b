import type { JSX } from "preact";
import type { Overview, OverviewRow, OverviewTotals } from "../../client/core/wire.ts";
import { ALERTS } from "../cards/trouble.tsx";
import { Sparkline } from "../components/chart.tsx";
import { ActionButton } from "../components/dialog.tsx";
import { EndpointStatus } from "../components/endpoint-status.tsx";
import { Backlog, Figure } from "../components/figures.tsx";
import { SelectFilter, TenantFilter, TextFilter } from "../components/filters.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { PagedList } from "../components/list.tsx";
import { Empty } from "../components/states.tsx";
import { Badge, CopyButton, EndpointLink } from "../components/values.tsx";
import { createEndpoint } from "../dialogs/endpoint-form.tsx";
import { formatCount, plural } from "../format.ts";
import { usePage } from "../state/queries.ts";
import { SLOW_POLL_MS, useGet } from "../state/resource.ts";
import { listHref, pageQuery, type Query } from "../state/route.ts";
import { canChange } from "../state/session.ts";

const ROWS_PER_PAGE = "20";

const COLUMNS: Column<OverviewRow>[] = [
  { name: "Endpoint", kind: "wide", cell: (row) => <Name {...row} /> },
  { name: "Status", cell: (row) => <Health {...row} /> },
  { name: "Last 24 hours", cell: ({ stats }) => <Sparkline hours={stats.hours} /> },
  {
    name: "Waiting",
    kind: "number",
    cell: ({ endpoint: { declaredId, liveWaiters } }) => (
      <a href={listHref("waiters", { endpoint: declaredId, status: "waiting" })}>
        {formatCount(liveWaiters)}
      </a>
    ),
  },
  { name: "Callbacks", cell: (row) => <CallbackHealth {...row} /> },
];

/** A key that only reads is not given the URLs. */
const URL_COLUMN: Column<OverviewRow> = {
  name: "URL",
  cell: ({ endpoint }) => <CopyButton text={endpoint.url} what={`URL of ${endpoint.declaredId}`} />,
};

export function EndpointsPage({ query }: { query: Query }): JSX.Element {
  const { name, tenant, health } = query;
  // Asked for apart from the rows, so that the figures stay while the list is filtered and paged.
  const totals = useGet<Overview>("/overview", { "filter[tenantId]": tenant, "page[size]": "1" })
    .data?.totals;
  const rows = usePage<OverviewRow>(
    "/overview",
    {
      "filter[name]": name,
      "filter[tenantId]": tenant,
      "filter[health]": health,
      "page[size]": ROWS_PER_PAGE,
      ...pageQuery(query),
    },
    SLOW_POLL_MS,
  );
  const total = name ? undefined : health ? totals?.inTrouble : totals?.endpoints;
  const columns = canChange.value ? [...COLUMNS, URL_COLUMN] : COLUMNS;
  return (
    <>
      <Heading title="Endpoints" detail="Where providers send their webhooks.">
        <ActionButton class="primary" opens={createEndpoint}>
          New endpoint
        </ActionButton>
      </Heading>
      <Totals tenant={tenant} totals={totals} />
      <div class="filters">
        <TextFilter name="name" placeholder="Id or provider" />
        <TenantFilter />
        <SelectFilter
          name="health"
          options={[
            ["", "All"],
            ["trouble", "Needs attention"],
          ]}
        />
      </div>
      <PagedList from={rows} noun={["endpoint"]} total={total} empty={emptyFor(query)} isByName>
        {(data) => (
          <Table name="Endpoints" rows={data} rowKey={(row) => row.endpoint.id} columns={columns} />
        )}
      </PagedList>
    </>
  );
}

function emptyFor({ name, tenant, health }: Query): JSX.Element {
  if (name || tenant) return <Empty title="No endpoint fits these filters" />;
  if (health) return <Empty title="No endpoint needs attention" />;
  return (
    <Empty title="No endpoints yet">
      <p>Each one gives a provider a URL to send its webhooks to.</p>
    </Empty>
  );
}

interface TotalsProps {
  tenant: string | undefined;
  totals: OverviewTotals | undefined;
}

function Totals({ tenant, totals }: TotalsProps): JSX.Element {
  // The room is kept, so that the filters do not move under the pointer.
  if (!totals) return <div class="figures" />;
  const { endpoints, inTrouble, liveWaiters, pendingCallbacks, failedCallbacks, uncounted } =
    totals;
  return (
    <>
      <div class="figures">
        <Figure
          name="Need attention"
          value={formatCount(inTrouble)}
          href={listHref("endpoints", { tenant, health: "trouble" })}
          isAlarming={inTrouble > 0}
        >
          of {plural(endpoints, "endpoint")}
        </Figure>
        <Backlog
          scope={{ tenant }}
          waiting={liveWaiters}
          pending={pendingCallbacks}
          failed={failedCallbacks}
        />
      </div>
      {uncounted > 0 && (
        <p class="muted">Not yet in these figures: {plural(uncounted, "endpoint")}.</p>
      )}
    </>
  );
}

function Name({ endpoint }: OverviewRow): JSX.Element {
  const { declaredId, source, tenantId } = endpoint;
  const details = [source !== declaredId && source, tenantId && `tenant ${tenantId}`];
  return (
    <>
      <strong>
        <EndpointLink to={endpoint} />
      </strong>
      <p class="muted">{details.filter(Boolean).join(" · ")}</p>
    </>
  );
}

function Health({ endpoint, stats, problems }: OverviewRow): JSX.Element {
  const alerts = new Set(stats.alerts);
  if (problems.includes("storage")) alerts.add("storage");
  // The badges of this row already say these.
  alerts.delete("refusals");
  alerts.delete("callbacks_failing");
  return (
    <>
      <EndpointStatus of={endpoint} />
      {[...alerts].map((kind) => (
        <p key={kind} class="problem">
          {ALERTS[kind].title}
        </p>
      ))}
    </>
  );
}

function CallbackHealth({ endpoint, stats }: OverviewRow): JSX.Element {
  const status = stats.callbacks.failed > 0 ? "failed" : "pending";
  const count = stats.callbacks[status];
  if (count === 0) return <span class="muted">None due</span>;
  return (
    <a href={listHref("callbacks", { endpoint: endpoint.declaredId, status })}>
      <Badge tone={status === "failed" ? "bad" : "busy"}>{`${formatCount(count)} ${status}`}</Badge>
    </a>
  );
}
