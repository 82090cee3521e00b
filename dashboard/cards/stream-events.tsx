/** A stream's events so far: the latest, with a way back to the first. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { StreamEvent, StreamPage } from "../../client/core/generated/api.ts";
import { stringify } from "../../client/core/json.ts";
import { Card, type Column, Table } from "../components/layout.tsx";
import { Loaded } from "../components/states.tsx";
import { IdLink } from "../components/values.tsx";
import { formatCount, plural } from "../format.ts";
import { apiPath } from "../state/queries.ts";
import { useGet } from "../state/resource.ts";

const ROWS = 25;
/** The delivery's page has the rest. */
const PREVIEW_CHARACTERS = 160;

const COLUMNS: Column<StreamEvent>[] = [
  { name: "n", kind: "number", cell: ({ n }) => formatCount(n) },
  { name: "Delivery", cell: ({ deliveryId }) => <IdLink section="deliveries" id={deliveryId} /> },
  { name: "Event", kind: "wide", cell: (event) => <Preview {...event} /> },
];

export function StreamEvents({ id, count }: { id: string; count: number }): JSX.Element {
  // With none chosen, it follows the latest.
  const [chosen, choose] = useState<number>();
  const after = chosen ?? Math.max(0, count - ROWS);
  const query = { after: String(after), peek: "true" };
  const page = useGet<StreamPage>(apiPath("waiters", id, "/events"), query);
  const rows = page.data?.data.slice(0, ROWS) ?? [];
  const last = rows.at(-1)?.n ?? count;
  const aside = (
    <>
      <span class="muted">{plural(count, "event")}</span>
      {after > 0 && (
        <button type="button" class="small" onClick={() => choose(Math.max(0, after - ROWS))}>
          Earlier
        </button>
      )}
      {last < count && (
        <button type="button" class="small" onClick={() => choose(last)}>
          Later
        </button>
      )}
    </>
  );
  return (
    <Card title="Events" aside={aside}>
      <Loaded from={page}>
        {() =>
          rows.length > 0 ? (
            <Table name="Events" rows={rows} rowKey={({ n }) => String(n)} columns={COLUMNS} />
          ) : (
            <p class="note">It has taken no event.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Preview({ event, eventErased }: StreamEvent): JSX.Element {
  if (eventErased) return <span class="muted">Erased</span>;
  const text = stringify(event);
  const isCut = text.length > PREVIEW_CHARACTERS;
  return <code>{isCut ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text}</code>;
}
