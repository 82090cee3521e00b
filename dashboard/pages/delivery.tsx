import type { JSX } from "preact";
import type { Delivery, DeliveryTarget, Replay } from "../../client/core/wire.ts";
import { EraseButton } from "../components/erase.tsx";
import { Card, type Column, Facts, Heading, Table } from "../components/layout.tsx";
import { Payload } from "../components/payload.tsx";
import { Loaded } from "../components/states.tsx";
import { EndpointLink, FullTime, IdLink, Status } from "../components/values.tsx";
import { formatCount } from "../format.ts";
import { ask, type Prompt } from "../state/feedback.ts";
import { apiPath, useRecordWithEvent, type WithEvent } from "../state/queries.ts";
import { go, listHref, recordHref } from "../state/route.ts";
import { request } from "../state/session.ts";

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
  const { id, status, headers, waiterId } = delivery;
  const list = listHref("deliveries", { endpoint: delivery.endpoint?.declaredId });
  return (
    <>
      <Heading
        title="Delivery"
        parent={{ name: "Deliveries", href: list }}
        badge={<Status value={status} />}
        detail={<code>{id}</code>}
      >
        {!waiterId && (
          <button type="button" onClick={() => ask(replay(delivery))}>
            Replay
          </button>
        )}
        <EraseButton section="deliveries" id={id} thenShow={list} />
      </Heading>
      <div class="columns">
        <div>
          <Routing {...delivery} />
          {event && <Payload title="Event" json={event} fileName={id} />}
          {headers && <HeaderList headers={headers} />}
        </div>
        <Details {...delivery} />
      </div>
    </>
  );
}

function Routing({ status, targets, filterReason }: Delivery): JSX.Element {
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

function HeaderList({ headers }: { headers: Record<string, string> }): JSX.Element {
  return (
    <Card title="Headers" aside={<span class="muted">Without signatures or credentials</span>}>
      <dl class="headers">
        {Object.entries(headers).map(([name, value]) => (
          <div key={name} class="header">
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
  const { externalDeliveryId, waiterId, replayedFrom, processedAt, rawBodyHash } = delivery;
  return (
    <Card title="Details">
      <Facts
        of={{
          Endpoint: <EndpointLink to={delivery.endpoint} />,
          "Provider's id": externalDeliveryId && <code>{externalDeliveryId}</code>,
          "Sent to the URL of": waiterId && <IdLink section="waiters" id={waiterId} />,
          "Replay of": replayedFrom && <IdLink section="deliveries" id={replayedFrom} />,
          "Copies received": formatCount(delivery.copies),
          Received: <FullTime at={delivery.createdAt} />,
          Processed: processedAt && <FullTime at={processedAt} />,
          "Body's SHA-256": rawBodyHash && <code>{rawBodyHash}</code>,
        }}
      />
    </Card>
  );
}

function replay({ id, targets }: Delivery): Prompt {
  const subscribers = targets.filter(({ type }) => type === "task");
  return {
    title: "Replay this delivery?",
    body: (
      <>
        <p>Subscribers get the event again, as a new delivery. A replay never resumes a waiter.</p>
        <label>
          Send to
          <select name="subscriber">
            <option value="">Every subscriber whose filter passes</option>
            {subscribers.map((subscriber) => (
              <option key={subscriber.id} value={subscriber.id}>
                Only {subscriber.id}, whatever its filter
              </option>
            ))}
          </select>
        </label>
      </>
    ),
    action: {
      label: "Replay",
      async run(fields) {
        const query = { targetId: String(fields.get("subscriber")) || undefined };
        const { deliveryId } = await request<Replay>("POST", apiPath("deliveries", id, "/replay"), {
          query,
        });
        go(recordHref("deliveries", deliveryId));
        return "Replayed as a new delivery.";
      },
    },
  };
}
