/** Deliveries side by side with what a waiter expects. */

import type { JSX } from "preact";
import type { NearDelivery } from "../../client/core/wire.ts";
import { type Column, Table } from "../components/layout.tsx";
import { Badge, IdLink, Path, Time } from "../components/values.tsx";
import { plural } from "../format.ts";

type Comparison = NearDelivery["paths"][number];

export function Comparisons({ nearest }: { nearest: NearDelivery[] }): JSX.Element | null {
  const [first, ...others] = nearest;
  if (!first) return null;
  if (!first.isOwn)
    return <Folded name="The latest delivery, which is for another run" of={nearest} />;
  return (
    <>
      <Near {...first} />
      {others.length > 0 && (
        <Folded name={plural(others.length, "other delivery", "other deliveries")} of={others} />
      )}
    </>
  );
}

function Folded({ name, of }: { name: string; of: NearDelivery[] }): JSX.Element {
  return (
    <details class="others">
      <summary>{name}</summary>
      {of.map((near) => (
        <Near key={near.deliveryId} {...near} />
      ))}
    </details>
  );
}

const VALUES: Column<Comparison>[] = [
  {
    name: "Path",
    kind: "wide",
    cell: ({ path }) => (
      <code>
        <Path text={path} />
      </code>
    ),
  },
  { name: "Expected", kind: "wide", cell: ({ expected }) => <Value text={expected} /> },
  { name: "Actual", kind: "wide", cell: (comparison) => <Actual {...comparison} /> },
];
/** Left out for another run's delivery, whose differences are no fault. */
const RESULT: Column<Comparison> = { name: "Result", cell: (it) => <Verdict {...it} /> };

function Near({ deliveryId, createdAt, paths, filter, isOwn }: NearDelivery): JSX.Element {
  const failedClause = filter && {
    path: "filter",
    expected: filter.clause,
    actual: filter.actual,
    missing: false,
    matches: false,
  };
  return (
    <div class="near">
      <h3>
        Compared with <IdLink section="deliveries" id={deliveryId} /> <Time at={createdAt} />
      </h3>
      <Table
        name={`Comparison with ${deliveryId}`}
        rows={failedClause ? [...paths, failedClause] : paths}
        rowKey={({ path }) => path}
        columns={isOwn ? [...VALUES, RESULT] : VALUES}
      />
    </div>
  );
}

function Actual({ actual, foundAt }: Comparison): JSX.Element {
  return (
    <>
      <Value text={actual} />
      {foundAt && (
        <p class="muted">
          The value is at{" "}
          <code>
            <Path text={foundAt} />
          </code>
        </p>
      )}
    </>
  );
}

/** Boxed with its spaces kept, because a stray space is a common cause of a miss. */
function Value({ text }: { text: string | null }): JSX.Element {
  if (!text) return <span class="muted">{text === null ? "no such field" : "empty text"}</span>;
  return <code class="value">{text}</code>;
}

function Verdict({ matches, missing }: Comparison): JSX.Element {
  if (matches) return <Badge tone="good">Matches</Badge>;
  return <Badge tone="warn">{missing ? "Missing" : "Differs"}</Badge>;
}
