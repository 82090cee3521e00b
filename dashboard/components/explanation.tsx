/** The answer to "why is my run still waiting?". */

import type { JSX } from "preact";
import type { Cause, Explanation, NearDelivery, Waiter } from "../../client/core/wire.ts";
import { formatDate, label, plural } from "../format.ts";
import { apiPath } from "../state/queries.ts";
import { SLOW_POLL_MS, useResource } from "../state/resource.ts";
import type { Section } from "../state/route.ts";
import { request } from "../state/session.ts";
import { Card, type Column, Table } from "./layout.tsx";
import { Loaded } from "./states.tsx";
import { Badge, IdLink, Path, Time } from "./values.tsx";

type Comparison = NearDelivery["paths"][number];

const TITLES: Record<Waiter["status"], string> = {
  waiting: "Why is it still waiting?",
  timed_out: "Why did it time out?",
  resumed: "What happened",
  cancelled: "What happened",
};

export function ExplanationCard({ waiter }: { waiter: Waiter }): JSX.Element {
  const path = apiPath("waiters", waiter.id, "/explain");
  // The search is slow to repeat, so it reruns early only when the waiter itself moves on.
  const progress = [
    waiter.status,
    waiter.stream?.eventCount,
    waiter.group?.ended,
    ...waiter.callbacks.map(({ status }) => status),
  ];
  const explanation = useResource(
    `${path} ${progress}`,
    () => request<Explanation>("GET", path),
    () => SLOW_POLL_MS,
  );
  return (
    <Card title={TITLES[waiter.status]}>
      <Loaded from={explanation}>{(data) => <Findings {...data} />}</Loaded>
    </Card>
  );
}

function Findings({ summary, causes, nearest, searched }: Explanation): JSX.Element {
  const others = nearest.slice(1);
  return (
    <>
      <div class="findings">
        {/* The summary repeats the first cause. */}
        {causes.length === 0 ? (
          <p>{withLocalDates(summary)}</p>
        ) : (
          <ul class="causes" aria-label="Causes">
            {causes.map((cause, index) => (
              <CauseItem key={`${cause.kind} ${index}`} {...cause} />
            ))}
          </ul>
        )}
      </div>
      {nearest[0] && <Near {...nearest[0]} />}
      {others.length > 0 && (
        <details class="others">
          <summary>{plural(others.length, "other delivery", "other deliveries")}</summary>
          {others.map((near) => (
            <Near key={near.deliveryId} {...near} />
          ))}
        </details>
      )}
      {!searched.complete && (
        <p class="note">
          Only {plural(searched.deliveries, "delivery", "deliveries")} could be searched. Others may
          be closer.
        </p>
      )}
    </>
  );
}

function CauseItem(cause: Cause): JSX.Element {
  const { kind } = cause;
  return (
    <li>
      <strong>{label(kind).replace("url", "URL")}</strong>
      <p>{messageOf(cause)}</p>
    </li>
  );
}

/** A message about a delivery or a member quotes values, so its dates stay as they are. */
function messageOf(cause: Cause): JSX.Element | string {
  if ("deliveryId" in cause) return withLink(cause.message, "deliveries", cause.deliveryId);
  if ("waiterId" in cause) return withLink(cause.message, "waiters", cause.waiterId);
  return withLocalDates(cause.message);
}

function withLink(message: string, section: Section, id: string): JSX.Element {
  const [before, ...after] = message.split(id);
  return (
    <>
      {before}
      <IdLink section={section} id={id} />
      {after.join(id)}
    </>
  );
}

function withLocalDates(text: string): string {
  return text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, formatDate);
}

const COMPARISON: Column<Comparison>[] = [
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
  { name: "Actual", kind: "wide", cell: ({ actual }) => <Value text={actual} /> },
  { name: "Result", cell: (comparison) => <Verdict {...comparison} /> },
];

function Near({ deliveryId, createdAt, paths, filter }: NearDelivery): JSX.Element {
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
        columns={COMPARISON}
      />
    </div>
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
