import type { ComponentChildren, JSX } from "preact";
import { stringify } from "../../client/core/json.ts";
import { lacksSecret } from "../../client/core/management.ts";
import type { Endpoint, EndpointStats, Subscriber } from "../../client/core/wire.ts";
import { Chart, refusalsOver } from "../components/chart.tsx";
import { Card, type Column, Facts, Heading, Table } from "../components/layout.tsx";
import { EndpointStatus, Setup } from "../components/setup.tsx";
import { Loaded } from "../components/states.tsx";
import { FullTime, Time } from "../components/values.tsx";
import { formatBytes, formatCount } from "../format.ts";
import { ask, type Prompt } from "../state/feedback.ts";
import { apiPath } from "../state/queries.ts";
import { useGet } from "../state/resource.ts";
import { listHref } from "../state/route.ts";
import { request } from "../state/session.ts";

const SUBSCRIBER_COLUMNS: Column<Subscriber>[] = [
  { name: "Subscriber", kind: "wide", cell: ({ id }) => id },
  {
    name: "Filter",
    kind: "wide",
    cell: ({ filter }) => (filter ? <code>{filter}</code> : "Every delivery"),
  },
  { name: "Destination", kind: "wide", cell: ({ destination }) => <code>{destination}</code> },
];

export function EndpointPage({ id }: { id: string }): JSX.Element {
  const endpoint = useGet<Endpoint>(apiPath("endpoints", id));
  return <Loaded from={endpoint}>{(data) => <EndpointView endpoint={data} />}</Loaded>;
}

function EndpointView({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const { id, declaredId, status, subscribers } = endpoint;
  const stats = useGet<EndpointStats>(apiPath("endpoints", id, "/stats"));
  return (
    <>
      <Heading
        title={declaredId}
        parent={{ name: "Endpoints", href: listHref("endpoints") }}
        badge={<EndpointStatus of={endpoint} />}
      >
        <a class="button" href={listHref("deliveries", { endpoint: declaredId })}>
          View deliveries
        </a>
        <button
          type="button"
          onClick={() => ask(status === "active" ? disable(endpoint) : enable(endpoint))}
        >
          {status === "active" ? "Disable" : "Enable"}
        </button>
      </Heading>
      <Loaded from={stats}>{(data) => <Figures endpoint={declaredId} stats={data} />}</Loaded>
      <div class="columns">
        <div>
          {stats.data && !lacksSecret(endpoint) && <Activity stats={stats.data} />}
          <Setup endpoint={endpoint} />
          {stats.data && lacksSecret(endpoint) && <Activity stats={stats.data} />}
          {subscribers.length > 0 && (
            <Card title="Subscribers">
              <Table
                name="Subscribers"
                rows={subscribers}
                rowKey={(row) => row.id}
                columns={SUBSCRIBER_COLUMNS}
              />
            </Card>
          )}
        </div>
        <Details {...endpoint} />
      </div>
    </>
  );
}

function Figures({ endpoint, stats }: { endpoint: string; stats: EndpointStats }): JSX.Element {
  const { pending, failed, oldestPendingAt } = stats.callbacks;
  const { usedBytes, limitBytes } = stats.storage;
  return (
    <div class="figures">
      <a class="card" href={listHref("waiters", { endpoint, status: "waiting" })}>
        <Figure name="Waiting" value={formatCount(stats.liveWaiters)} />
      </a>
      <a class="card" href={listHref("callbacks", { endpoint, status: "pending" })}>
        <Figure name="Pending callbacks" value={formatCount(pending)}>
          {oldestPendingAt && (
            <>
              oldest <Time at={oldestPendingAt} />
            </>
          )}
        </Figure>
      </a>
      <a
        class={failed > 0 ? "card alarming" : "card"}
        href={listHref("callbacks", { endpoint, status: "failed" })}
      >
        <Figure name="Failed callbacks" value={formatCount(failed)} />
      </a>
      <div class="card">
        <Figure name="Storage" value={formatBytes(usedBytes)}>
          of {formatBytes(limitBytes)}
        </Figure>
      </div>
    </div>
  );
}

function Figure(props: { name: string; value: string; children?: ComponentChildren }): JSX.Element {
  return (
    <>
      <span>{props.name}</span> <strong>{props.value}</strong> <small>{props.children}</small>
    </>
  );
}

function Activity({ stats: { hours } }: { stats: EndpointStats }): JSX.Element {
  const refusals = refusalsOver(hours);
  return (
    <Card title="Last 24 hours">
      <Chart hours={hours} />
      {refusals.length > 0 && (
        <ul class="refusals" aria-label="Refusals">
          {refusals.map(([reason, count]) => (
            <li key={reason}>
              {formatCount(count)} refused for <code>{reason}</code>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

function Details(endpoint: Endpoint): JSX.Element {
  const { metadata, resume } = endpoint;
  return (
    <Card title="Details">
      <Facts
        of={{
          Id: <code>{endpoint.id}</code>,
          Source: endpoint.source,
          "Default callback target": resume && <code>{resume.destination}</code>,
          "Duplicate window": endpoint.dedupeWindow ?? "The source's default",
          Tenant: endpoint.tenantId,
          "External reference": endpoint.externalRef,
          Metadata: Object.keys(metadata).length > 0 && <code>{stringify(metadata, 2)}</code>,
          Created: <FullTime at={endpoint.createdAt} />,
        }}
      />
    </Card>
  );
}

function disable({ id, declaredId }: Endpoint): Prompt {
  return {
    title: `Disable ${declaredId}?`,
    body: (
      <p>
        Its URL will answer 404 and new waiters will be refused. Live waiters still time out. An
        event sent meanwhile is lost unless its provider retries.
      </p>
    ),
    action: {
      label: "Disable endpoint",
      destructive: true,
      async run() {
        await request("POST", apiPath("endpoints", id, "/disable"));
        return "Endpoint disabled.";
      },
    },
  };
}

function enable({ id, declaredId }: Endpoint): Prompt {
  return {
    title: `Enable ${declaredId}?`,
    body: <p>It will take deliveries and new waiters again, at the same URL.</p>,
    action: {
      label: "Enable endpoint",
      async run() {
        await request("POST", apiPath("endpoints", id, "/enable"));
        return "Endpoint enabled.";
      },
    },
  };
}
