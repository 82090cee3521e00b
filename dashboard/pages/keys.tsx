import type { JSX } from "preact";
import type { Key } from "../../client/core/wire.ts";
import { ActionButton } from "../components/dialog.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { PagedList } from "../components/list.tsx";
import { DeadEnd, Empty, Loading } from "../components/states.tsx";
import { Time } from "../components/values.tsx";
import { createKey, reachOf, revokeKey, roleOf } from "../dialogs/keys.tsx";
import { usePage } from "../state/queries.ts";
import { pageQuery, type Query } from "../state/route.ts";
import { caller, canChange } from "../state/session.ts";

const COLUMNS: Column<Key>[] = [
  { name: "Name", kind: "wide", cell: ({ name }) => <strong>{name}</strong> },
  { name: "May", cell: roleOf },
  { name: "Reaches", kind: "wide", cell: reachOf },
  { name: "Created", cell: ({ createdAt }) => <Time at={createdAt} /> },
  {
    name: "Action",
    kind: "buttons",
    cell: (key) => (
      <ActionButton class="small" aria-label={`Revoke ${key.name}`} opens={() => revokeKey(key)}>
        Revoke
      </ActionButton>
    ),
  },
];

export function KeysPage({ query }: { query: Query }): JSX.Element {
  if (canChange.value) return <Keys query={query} />;
  if (!caller.value) return <Loading />;
  return <DeadEnd title="Not for this key" detail="Only the deployment's API key manages keys." />;
}

function Keys({ query }: { query: Query }): JSX.Element {
  const keys = usePage<Key>("/keys", pageQuery(query));
  const empty = (
    <Empty title="No keys yet">
      <p>Give support staff a key that only reads, or a tenant's runs one that reaches no other.</p>
    </Empty>
  );
  return (
    <>
      <Heading title="Keys" detail="Access for people and runs that should not have the API key.">
        <ActionButton class="primary" opens={createKey}>
          New key
        </ActionButton>
      </Heading>
      <PagedList from={keys} empty={empty} noun={["key"]}>
        {(rows) => <Table name="Keys" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />}
      </PagedList>
    </>
  );
}
