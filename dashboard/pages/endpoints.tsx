import type { JSX } from "preact";
import type { Endpoint, EndpointStats } from "../../client/core/wire.ts";
import { Sparkline } from "../components/chart.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { TextFilter } from "../components/list.tsx";
import { EndpointStatus } from "../components/setup.tsx";
import { Empty, Loaded } from "../components/states.tsx";
import { Badge, Copyable, CopyButton, EndpointLink, None } from "../components/values.tsx";
import { formatCount } from "../format.ts";
import { apiPath, useEndpoints } from "../state/queries.ts";
import { SLOW_POLL_MS, useResource } from "../state/resource.ts";
import { changedHref, listHref, type Query } from "../state/route.ts";
import { request } from "../state/session.ts";

/** Each row costs one request for its figures. */
const ROWS_PER_PAGE = 20;

interface Row extends Endpoint {
  stats: EndpointStats | Error | undefined;
}

const COLUMNS: Column<Row>[] = [
  {
    name: "Endpoint",
    kind: "wide",
    cell: (row) => (
      <>
        <strong>
          <EndpointLink to={row} />
        </strong>
        {row.source !== row.declaredId && <p class="muted">{row.source}</p>}
      </>
    ),
  },
  { name: "Status", cell: (row) => <EndpointStatus of={row} /> },
  {
    name: "Last 24 hours",
    cell: ({ stats }) => (stats && "hours" in stats ? <Sparkline hours={stats.hours} /> : <None />),
  },
  {
    name: "Waiting",
    kind: "number",
    cell: ({ declaredId, liveWaiters }) => (
      <a href={listHref("waiters", { endpoint: declaredId, status: "waiting" })}>
        {formatCount(liveWaiters)}
      </a>
    ),
  },
  { name: "Callbacks", cell: (row) => <CallbackHealth {...row} /> },
  {
    name: "URL",
    cell: ({ url, declaredId }) => <CopyButton text={url} what={`URL of ${declaredId}`} />,
  },
];

export function EndpointsPage({ query }: { query: Query }): JSX.Element {
  const endpoints = useEndpoints();
  return (
    <>
      <Heading title="Endpoints" detail="Where providers send their webhooks." />
      <div class="filters">
        <TextFilter name="name" value={query.name} hint="Id or source" />
      </div>
      <div class="card">
        <Loaded from={endpoints}>
          {(all) => (all.length > 0 ? <EndpointTable all={all} query={query} /> : <NoEndpoints />)}
        </Loaded>
      </div>
    </>
  );
}

export function NoEndpoints(): JSX.Element {
  const command = [
    `curl -X PUT ${location.origin}/api/v1/webhooks/endpoints/stripe`,
    `-H "Authorization: Bearer $HOOKWAIT_API_KEY"`,
    `--json '{"source": "stripe"}'`,
  ].join(" \\\n  ");
  return (
    <Empty title="No endpoints yet">
      <p>Create one, and it appears here with its URL and set-up steps.</p>
      <Copyable text={command} what="command" />
    </Empty>
  );
}

function EndpointTable({ all, query }: { all: Endpoint[]; query: Query }): JSX.Element {
  const wanted = (query.name ?? "").toLowerCase();
  const found = all.filter(({ declaredId, source }) =>
    `${declaredId} ${source}`.toLowerCase().includes(wanted),
  );
  const start = found.findIndex(({ declaredId }) => declaredId === query.after) + 1;
  const shown = found.slice(start, start + ROWS_PER_PAGE);
  const stats = useResource(
    shown.map(({ id }) => id).join(),
    () => Promise.all(shown.map(statsOrError)),
    () => SLOW_POLL_MS,
  );
  if (found.length === 0) {
    return (
      <Empty title="No endpoint has that name">
        <p>Try part of an endpoint's id or source.</p>
      </Empty>
    );
  }
  const rows = shown.map((endpoint, index) => ({ ...endpoint, stats: stats.data?.[index] }));
  return (
    <>
      <Table name="Endpoints" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />
      {shown.length < found.length && (
        <nav class="pager" aria-label="Pages">
          {start > 0 && (
            <a href={changedHref({ after: found[start - ROWS_PER_PAGE - 1]?.declaredId })}>
              Previous
            </a>
          )}
          {start + shown.length < found.length && (
            <a href={changedHref({ after: shown.at(-1)?.declaredId })}>Next</a>
          )}
        </nav>
      )}
    </>
  );
}

/** One endpoint that cannot answer must not hide the others. */
function statsOrError({ id }: Endpoint): Promise<EndpointStats | Error> {
  return request<EndpointStats>("GET", apiPath("endpoints", id, "/stats")).catch(
    (error: Error) => error,
  );
}

function CallbackHealth({ declaredId, stats }: Row): JSX.Element {
  if (!stats) return <None />;
  if (stats instanceof Error) return <Badge tone="warn">Unavailable</Badge>;
  const status = stats.callbacks.failed > 0 ? "failed" : "pending";
  const count = stats.callbacks[status];
  if (count === 0) return <span class="muted">None due</span>;
  return (
    <a href={listHref("callbacks", { endpoint: declaredId, status })}>
      <Badge tone={status === "failed" ? "bad" : "busy"}>{`${formatCount(count)} ${status}`}</Badge>
    </a>
  );
}
