import type { JSX } from "preact";
import type { Callback } from "../../client/core/wire.ts";
import { formatCount } from "../format.ts";
import { type Column, Table } from "./layout.tsx";
import { CopyButton, EndpointLink, IdLink, None, Status, Time } from "./values.tsx";

const DESTINATION: Column<Callback> = {
  name: "Destination",
  kind: "wide",
  cell: ({ destination, lastError, status }) => (
    <>
      <code>{destination}</code>
      {lastError && status !== "accepted" && <p class="problem">{lastError}</p>}
    </>
  ),
};

const ORIGIN: Column<Callback>[] = [
  { name: "Endpoint", cell: ({ endpoint }) => <EndpointLink to={endpoint} /> },
  { name: "For", cell: (callback) => <Subject of={callback} /> },
  { name: "Queued", cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
];

const WEBHOOK_ID: Column<Callback> = {
  name: "webhook-id",
  cell: ({ id }) => (id ? <CopyButton text={id} what="webhook-id" /> : <None />),
};

const PROGRESS: Column<Callback>[] = [
  { name: "Status", cell: ({ id, status }) => <Status value={id ? status : "not_due_yet"} /> },
  { name: "Attempts", kind: "number", cell: ({ attempts }) => formatCount(attempts) },
  {
    name: "Next try",
    cell: ({ nextAttemptAt }) => (nextAttemptAt ? <Time at={nextAttemptAt} /> : <None />),
  },
];

export function CallbackTable(props: { callbacks: Callback[]; showOrigin?: boolean }): JSX.Element {
  return (
    <Table
      name="Callbacks"
      rows={props.callbacks}
      rowKey={({ id }, index) => id ?? String(index)}
      columns={
        props.showOrigin
          ? [DESTINATION, ...ORIGIN, ...PROGRESS]
          : [DESTINATION, ...PROGRESS, WEBHOOK_ID]
      }
    />
  );
}

function Subject({ of: callback }: { of: Callback }): JSX.Element {
  const { waiterId, waiterCount, deliveryId, subscriberId } = callback;
  if (waiterId) {
    return (
      <>
        <IdLink section="waiters" id={waiterId} />
        {waiterCount > 1 && <p class="muted">and {formatCount(waiterCount - 1)} more</p>}
      </>
    );
  }
  return (
    <>
      {deliveryId && <IdLink section="deliveries" id={deliveryId} />}
      {subscriberId && <p class="muted">to {subscriberId}</p>}
    </>
  );
}
