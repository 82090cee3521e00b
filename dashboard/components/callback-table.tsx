import type { JSX } from "preact";
import type { Callback } from "../../client/core/wire.ts";
import { formatCount } from "../format.ts";
import { type Column, Table } from "./layout.tsx";
import { CopyButton, EndpointLink, IdLink, None, Status, Time } from "./values.tsx";

const DESTINATION: Column<Callback> = {
  name: "Destination",
  kind: "wide",
  cell: ({ destination, lastError, status, eventErased }) => (
    <>
      <code>{destination}</code>
      {lastError && status !== "accepted" && <p class="problem">{lastError}</p>}
      {eventErased && <p class="muted">Its event was erased, so it cannot be sent again.</p>}
    </>
  ),
};

const SUBJECT: Column<Callback> = { name: "For", cell: (callback) => <Subject of={callback} /> };

const ORIGIN: Column<Callback>[] = [
  { name: "Endpoint", cell: ({ endpoint }) => <EndpointLink to={endpoint} /> },
  SUBJECT,
  { name: "Queued", cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
];

const RECIPIENT: Column<Callback> = {
  name: "For",
  cell: (callback) => callback.subscriberId ?? SUBJECT.cell(callback),
};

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

/** What a table leaves out is what its page already says. */
const COLUMNS: Record<"list" | "waiter" | "delivery", Column<Callback>[]> = {
  list: [DESTINATION, ...ORIGIN, ...PROGRESS],
  waiter: [DESTINATION, ...PROGRESS, WEBHOOK_ID],
  delivery: [DESTINATION, RECIPIENT, ...PROGRESS],
};

interface CallbackTableProps {
  callbacks: Callback[];
  page: keyof typeof COLUMNS;
}

export function CallbackTable({ callbacks, page }: CallbackTableProps): JSX.Element {
  return (
    <Table
      name="Callbacks"
      rows={callbacks}
      rowKey={({ id }, index) => id ?? String(index)}
      columns={COLUMNS[page]}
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
