import type { JSX } from "preact";
import { stringify } from "../../client/core/json.ts";
import { lacksSecret } from "../../client/core/management.ts";
import type { Endpoint, EndpointStats } from "../../client/core/wire.ts";
import { Partitions } from "../cards/partitions.tsx";
import { Setup } from "../cards/setup.tsx";
import { Subscribers } from "../cards/subscribers.tsx";
import { PastRefusals, Trouble } from "../cards/trouble.tsx";
import { Chart } from "../components/chart.tsx";
import { ActionButton } from "../components/dialog.tsx";
import { EndpointStatus } from "../components/endpoint-status.tsx";
import { Backlog, Figure } from "../components/figures.tsx";
import { Card, Facts, Heading } from "../components/layout.tsx";
import { Empty, Loaded } from "../components/states.tsx";
import { FullTime, Time } from "../components/values.tsx";
import { editEndpoint } from "../dialogs/endpoint-form.tsx";
import { deleteEndpoint, disableEndpoint, enableEndpoint } from "../dialogs/endpoint-status.tsx";
import { formatBytes } from "../format.ts";
import { apiPath } from "../state/queries.ts";
import { isNotFound, useGet } from "../state/resource.ts";
import { listHref } from "../state/route.ts";

export function EndpointPage({ id }: { id: string }): JSX.Element {
  const endpoint = useGet<Endpoint>(apiPath("endpoints", id));
  if (isNotFound(endpoint.error)) {
    return (
      <Empty title="No such endpoint">
        <p>If it was deleted, what it left behind can still be searched and erased.</p>
        <a href={listHref("deliveries", { endpoint: id })}>Look for its deliveries</a>
      </Empty>
    );
  }
  return <Loaded from={endpoint}>{(data) => <EndpointView endpoint={data} />}</Loaded>;
}

function EndpointView({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const { id, declaredId } = endpoint;
  const isActive = endpoint.status === "active";
  const stats = useGet<EndpointStats>(apiPath("endpoints", id, "/stats"));
  const activity = stats.data && (
    <Card title="Last 24 hours">
      <Chart hours={stats.data.hours} />
      <PastRefusals {...stats.data} />
    </Card>
  );
  return (
    <>
      <Heading title={declaredId} parent="endpoints" badge={<EndpointStatus of={endpoint} />}>
        <a class="button" href={listHref("deliveries", { endpoint: declaredId })}>
          View deliveries
        </a>
        <ActionButton opens={() => editEndpoint(endpoint)}>Edit</ActionButton>
        <ActionButton opens={() => (isActive ? disableEndpoint : enableEndpoint)(endpoint)}>
          {isActive ? "Disable" : "Enable"}
        </ActionButton>
        <ActionButton opens={() => deleteEndpoint(endpoint)}>Delete</ActionButton>
      </Heading>
      {stats.data && <Trouble stats={stats.data} />}
      <Loaded from={stats}>{(data) => <Figures {...data} />}</Loaded>
      <div class="columns">
        <div>
          {!lacksSecret(endpoint) && activity}
          <Setup endpoint={endpoint} />
          {lacksSecret(endpoint) && activity}
          <Subscribers endpoint={endpoint} />
          {stats.data?.partitions && <Partitions of={stats.data.partitions} />}
        </div>
        <Details endpoint={endpoint} stats={stats.data} />
      </div>
    </>
  );
}

function Figures({ declaredId, liveWaiters, callbacks, storage }: EndpointStats): JSX.Element {
  const { pending, failed, oldestPendingAt } = callbacks;
  return (
    <div class="figures">
      <Backlog
        scope={{ endpoint: declaredId }}
        waiting={liveWaiters}
        pending={pending}
        failed={failed}
      >
        {oldestPendingAt && (
          <>
            oldest <Time at={oldestPendingAt} />
          </>
        )}
      </Backlog>
      <Figure name="Storage" value={formatBytes(storage.usedBytes)}>
        of {formatBytes(storage.limitBytes)}
      </Figure>
    </div>
  );
}

function Details(props: { endpoint: Endpoint; stats: EndpointStats | undefined }): JSX.Element {
  const { endpoint, stats } = props;
  const { metadata, resume, partition } = endpoint;
  return (
    <Card title="Details">
      <Facts
        of={{
          Id: <code>{endpoint.id}</code>,
          Provider: endpoint.source,
          "Default callback target": resume && <code>{resume.destination}</code>,
          "Duplicate window": endpoint.dedupeWindow ?? "The provider's usual",
          "Partitioned by": partition && <code>{partition.by}</code>,
          Partitions: partition && String(partition.count),
          "Location hint": endpoint.locationHint,
          Tenant: endpoint.tenantId,
          "External reference": endpoint.externalRef,
          Metadata: Object.keys(metadata).length > 0 && <code>{stringify(metadata, 2)}</code>,
          "Oldest live waiter": stats?.oldestWaiterAt && <FullTime at={stats.oldestWaiterAt} />,
          "History is whole since": stats?.retainedSince && <FullTime at={stats.retainedSince} />,
          Created: <FullTime at={endpoint.createdAt} />,
        }}
      />
    </Card>
  );
}
