import type { JSX } from "preact";
import type { Delivery, DeliveryTarget, Query } from "../../client/core/wire.ts";
import { Payload } from "../cards/payload.tsx";
import { CallbackTable } from "../components/callback-table.tsx";
import { ActionButton } from "../components/dialog.tsx";
import { Card, type Column, Facts, Heading, Table } from "../components/layout.tsx";
import { Loaded } from "../components/states.tsx";
import { DeliveryEndpoint, FullTime, IdLink, IdLinks, Status } from "../components/values.tsx";
import { owedBy, retryDelivery } from "../dialogs/callbacks.tsx";
import { eraseDelivery } from "../dialogs/erase.tsx";
import { canReplay, replay } from "../dialogs/replay.tsx";
import { formatCount } from "../format.ts";
import { apiPath, useRecordWithEvent, type WithEvent } from "../state/queries.ts";

const TARGET_COLUMNS: Column<DeliveryTarget>[] = [
  {
    name: "Target",
    cell: ({ type, id }) => <strong>{type === "waiter" ? "Waiting runs" : id}</strong>,
  },
  { name: "Status", cell: ({ status }) => <Status value={status} /> },
  { name: "Result", kind: "wide", cell: (target) => <TargetResult {...target} /> },
];

export function DeliveryPage({ id }: { id: string }): JSX.Element {
  const delivery = useRecordWithEvent<Delivery>(apiPath("deliveries", id), ["event"]);
  return <Loaded from={delivery}>{(data) => <DeliveryView {...data} />}</Loaded>;
}

function DeliveryView({ record: delivery, event }: WithEvent<Delivery>): JSX.Element {
  const { id, status, headers, query, callbacks } = delivery;
  return (
    <>
      <Heading
        title="Delivery"
        parent="deliveries"
        badge={<Status value={status} />}
        detail={<code>{id}</code>}
      >
        {owedBy(delivery) > 0 && (
          <ActionButton class="primary" opens={() => retryDelivery(delivery)}>
            Retry now
          </ActionButton>
        )}
        {canReplay(delivery) && <ActionButton opens={() => replay(delivery)}>Replay</ActionButton>}
        <ActionButton opens={() => eraseDelivery(delivery)}>Erase</ActionButton>
      </Heading>
      <div class="columns">
        <div>
          <Routing {...delivery} />
          {callbacks.length > 0 && (
            <Card title="Callbacks">
              <CallbackTable callbacks={callbacks} page="delivery" />
            </Card>
          )}
          {event && <Payload title="Event" json={event} fileName={id} />}
          {query && <FieldList title="Query" fields={query} />}
          {headers && <FieldList title="Headers" fields={headers} />}
        </div>
        <Details {...delivery} />
      </div>
    </>
  );
}

function Routing({ status, targets, filterReason, waiterIds }: Delivery): JSX.Element {
  const matched = targets.find(({ waiters }) => waiters)?.waiters?.matched ?? 0;
  return (
    <Card title="Where it went">
      {targets.length > 0 && (
        <Table
          name="Targets"
          rows={targets}
          rowKey={({ type, id }) => `${type} ${id}`}
          columns={TARGET_COLUMNS}
        />
      )}
      {waiterIds.length > 0 && (
        <div class="note">
          {matched > waiterIds.length
            ? `The first ${waiterIds.length} waiters that took it`
            : "The waiters that took it"}
          <IdLinks section="waiters" ids={waiterIds} />
        </div>
      )}
      {status === "unmatched" && (
        <p class="note">
          Runs were waiting, but this event matched none of them. A waiter's page shows what
          differed.
        </p>
      )}
      {status === "filtered" && targets.length === 0 && (
        <p class="note">{filterReason ?? "No run was waiting, and no subscriber took it."}</p>
      )}
    </Card>
  );
}

function TargetResult({ waiters, reason, error, status }: DeliveryTarget): JSX.Element {
  return (
    <>
      {waiters &&
        `${formatCount(waiters.matched)} matched, ${formatCount(waiters.resumed)} resumed, ${formatCount(waiters.failed)} failed`}
      {!waiters && status === "succeeded" && "Accepted by the subscriber"}
      {reason && <Reason text={reason} />}
      {error && <p class="problem">{error}</p>}
    </>
  );
}

/** A reason starts with the failed clause in backticks. The rest may quote the payload. */
function Reason({ text }: { text: string }): JSX.Element {
  const [quoted = "", clause] = /^`(.+?)`(?= )/.exec(text) ?? [];
  return (
    <>
      <code>{clause}</code>
      {text.slice(quoted.length)}
    </>
  );
}

/** A field that is repeated has a row for each of its values. */
function FieldList({ title, fields }: { title: string; fields: Query }): JSX.Element {
  const rows = Object.entries(fields).flatMap(([name, values]) =>
    [values].flat().map((value, n) => ({ key: `${n} ${name}`, name, value })),
  );
  return (
    <Card title={title} aside={<span class="muted">Without signatures or credentials</span>}>
      <dl class="headers">
        {rows.map(({ key, name, value }) => (
          <div key={key} class="header">
            <dt class="muted">
              <code>{name}</code>
            </dt>
            <dd>
              <code>{value}</code>
            </dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

function Details(delivery: Delivery): JSX.Element {
  const { eventType, providerEventId, waiterId, replayedFrom, replayIds } = delivery;
  const { createdAt, processedAt, rawBodyHash } = delivery;
  return (
    <Card title="Details">
      <Facts
        of={{
          Endpoint: <DeliveryEndpoint of={delivery} />,
          "Event type": eventType && <code>{eventType}</code>,
          "Provider's id": providerEventId && <code>{providerEventId}</code>,
          [delivery.writtenBy ? "Typed by an operator, for" : "Sent to the URL of"]: waiterId && (
            <IdLink section="waiters" id={waiterId} />
          ),
          "Replay of": replayedFrom && <IdLink section="deliveries" id={replayedFrom} />,
          Replays: replayIds.length > 0 && <IdLinks section="deliveries" ids={replayIds} />,
          "Copies received": formatCount(delivery.copies),
          Received: <FullTime at={createdAt} />,
          "Last callback ended": processedAt && delivery.callbacks.length > 0 && (
            <FullTime at={processedAt} />
          ),
          "Body's SHA-256": rawBodyHash && <code>{rawBodyHash}</code>,
        }}
      />
    </Card>
  );
}
