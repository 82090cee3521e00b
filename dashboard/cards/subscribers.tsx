/** Who is sent an endpoint's deliveries, besides the runs that wait for them. */

import type { JSX } from "preact";
import type { Endpoint, Subscriber } from "../../client/core/wire.ts";
import { ActionButton } from "../components/dialog.tsx";
import { Card, type Column, Table } from "../components/layout.tsx";
import { addSubscriber, editSubscriber, removeSubscriber } from "../dialogs/subscribers.tsx";
import { canChange } from "../state/session.ts";

const COLUMNS: Column<Subscriber>[] = [
  { name: "Subscriber", kind: "wide", cell: ({ id }) => id },
  {
    name: "Filter",
    kind: "wide",
    cell: ({ filter }) => (filter ? <code>{filter}</code> : "Every delivery"),
  },
  { name: "Destination", kind: "wide", cell: ({ destination }) => <code>{destination}</code> },
];

export function Subscribers({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const { subscribers } = endpoint;
  const actions: Column<Subscriber> = {
    name: "Actions",
    kind: "buttons",
    cell: (it) => (
      <>
        <ActionButton
          class="small"
          aria-label={`Edit ${it.id}`}
          opens={() => editSubscriber(endpoint, it)}
        >
          Edit
        </ActionButton>
        <ActionButton
          class="small"
          aria-label={`Remove ${it.id}`}
          opens={() => removeSubscriber(endpoint, it)}
        >
          Remove
        </ActionButton>
      </>
    ),
  };
  const columns = canChange.value ? [...COLUMNS, actions] : COLUMNS;
  const add = (
    <ActionButton class="small" opens={() => addSubscriber(endpoint)}>
      Add subscriber
    </ActionButton>
  );
  return (
    <Card title="Subscribers" aside={add}>
      {subscribers.length > 0 ? (
        <Table name="Subscribers" rows={subscribers} rowKey={({ id }) => id} columns={columns} />
      ) : (
        <p class="note">It has none, so its deliveries go only to the runs that wait for them.</p>
      )}
    </Card>
  );
}
