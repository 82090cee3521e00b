/** A group's members, each with a link to its own page. */

import type { JSX } from "preact";
import { countedMembers, describeProgress } from "../../client/core/group-text.ts";
import type { Member, Waiter } from "../../client/core/wire.ts";
import { Card, type Column, Table } from "../components/layout.tsx";
import { IdLink, None, Status } from "../components/values.tsx";

/** Draws nothing for a waiter that is no group. */
export function MembersCard({ waiter }: { waiter: Waiter }): JSX.Element | null {
  const { members } = waiter;
  if (!members) return null;
  const places = countedMembers(waiter);
  const columns: Column<Member>[] = [
    { name: "Member", kind: "wide", cell: ({ id }) => <IdLink section="waiters" id={id} /> },
    { name: "Status", cell: ({ status }) => <Status value={status} /> },
    { name: "Counted", kind: "number", cell: ({ id }) => places.get(id) ?? <None /> },
  ];
  return (
    <Card title="Members">
      <p class="note">{describeProgress(members)}</p>
      <Table name="Members" rows={members} rowKey={({ id }) => id} columns={columns} />
    </Card>
  );
}
