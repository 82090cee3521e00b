/** How a partitioned endpoint's load is spread. */

import type { JSX } from "preact";
import type { PartitionStats } from "../../client/core/wire.ts";
import { Card, type Column, Table } from "../components/layout.tsx";
import { formatBytes } from "../format.ts";

/** More would bury the rest of the page, and only the busiest can reach a limit. */
const SHOWN = 16;

const COLUMNS: Column<PartitionStats>[] = [
  { name: "Partition", cell: ({ partition }) => String(partition) },
  { name: "Deliveries", cell: ({ deliveries }) => deliveries.toLocaleString() },
  { name: "Waiting", cell: ({ waiting }) => waiting.toLocaleString() },
  { name: "Storage", cell: ({ storage }) => formatBytes(storage.usedBytes) },
];

export function Partitions({ of }: { of: PartitionStats[] }): JSX.Element {
  const busiest = [...of].sort((one, other) => other.deliveries - one.deliveries).slice(0, SHOWN);
  return (
    <Card title={of.length > SHOWN ? `The ${SHOWN} busiest partitions` : "Partitions"}>
      <Table
        name="Partitions"
        rows={busiest}
        rowKey={(it) => `${it.partition}`}
        columns={COLUMNS}
      />
    </Card>
  );
}
