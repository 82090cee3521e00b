import type { JSX } from "preact";
import type { SearchHit } from "../../client/core/records.ts";
import { ActionButton } from "../components/dialog.tsx";
import { Filters } from "../components/filters.tsx";
import { type Column, Heading, Table } from "../components/layout.tsx";
import { Empty, Progress } from "../components/states.tsx";
import { EndpointLink, IdLink, Path, Status, Time } from "../components/values.tsx";
import { eraseMany } from "../dialogs/erase-many.tsx";
import { label, plural } from "../format.ts";
import { useEndpointsNamed } from "../state/queries.ts";
import { type Query, scopeQuery } from "../state/route.ts";
import { type Search, useSearch } from "../state/search.ts";

/** The places that have no path in an event or a waiter. */
const PLACES: Record<string, string> = {
  externalDeliveryId: "Provider's id",
  id: "Its id",
  callback: "A callback's id",
  url: "Its URL",
};

export function SearchPage({ query }: { query: Query }): JSX.Element {
  const { q } = query;
  return (
    <>
      <Heading
        title="Search"
        detail="Looks in events, queries, headers, match values, tags and context. The newest come first."
      >
        <ActionButton opens={(filters) => eraseMany({ ...filters, value: q })}>
          Erase data
        </ActionButton>
      </Heading>
      <Filters />
      {q ? (
        <Results text={q} query={query} />
      ) : (
        <Empty title="What are you looking for?">
          <p>Type an order id, an email or an event's id in the box at the top.</p>
        </Empty>
      )}
    </>
  );
}

function Results({ text, query }: { text: string; query: Query }): JSX.Element {
  const search = useSearch({ q: text, ...scopeQuery(query) });
  const endpoints = useEndpointsNamed(text);
  const { hits, state, error } = search;
  return (
    <>
      {endpoints.length > 0 && (
        <nav class="card named" aria-label="Endpoints of that name">
          <span class="muted">Endpoints of that name</span>
          {endpoints.map((declaredId) => (
            <EndpointLink key={declaredId} to={{ declaredId }} />
          ))}
        </nav>
      )}
      <div class="card">
        <header>
          <div role="status">
            <Extent {...search} />
          </div>
          {state !== "done" && (
            <button type="button" onClick={state === "running" ? search.stop : search.goOn}>
              {state === "running" ? "Stop" : "Search further"}
            </button>
          )}
        </header>
        {error && (
          <p class="callout bad" role="alert">
            {error.message}
          </p>
        )}
        {hits.length > 0 && (
          <Table name="Results" rows={hits} rowKey={({ id }) => id} columns={columnsFor(text)} />
        )}
        {hits.length === 0 && state === "done" && (
          <Empty title="No waiter or delivery holds that">
            <p>
              A request that was refused is not stored, and history is dropped in time. An
              endpoint's page shows both.
            </p>
          </Empty>
        )}
      </div>
    </>
  );
}

function Extent({ hits, pages, state }: Search): JSX.Element {
  const found = plural(hits.length, "result");
  if (state === "done") return <p>{found}. Everything stored was searched.</p>;
  if (state === "paused") return <p>{found} so far. Older records have not been searched.</p>;
  return <Progress>{`Searching part ${pages + 1}. ${found} so far.`}</Progress>;
}

function columnsFor(text: string): Column<SearchHit>[] {
  return [
    {
      name: "Record",
      cell: ({ type, id }) => (
        <>
          <IdLink section={type === "waiter" ? "waiters" : "deliveries"} id={id} />
          <p class="muted">{label(type)}</p>
        </>
      ),
    },
    { name: "Status", cell: ({ status }) => <Status value={status} /> },
    { name: "Found", kind: "wide", cell: (hit) => <Found hit={hit} text={text} /> },
    { name: "Endpoint", cell: ({ endpoint }) => <EndpointLink to={{ declaredId: endpoint }} /> },
    { name: "Created", cell: ({ createdAt }) => <Time at={createdAt} /> },
  ];
}

function Found({ hit: { at, excerpt }, text }: { hit: SearchHit; text: string }): JSX.Element {
  const start = excerpt.toLowerCase().indexOf(text.toLowerCase());
  const [from, to] = start < 0 ? [0, 0] : [start, start + text.length];
  return (
    <>
      <code>
        {excerpt.slice(0, from)}
        {to > 0 && <mark>{excerpt.slice(from, to)}</mark>}
        {excerpt.slice(to)}
      </code>
      <p class="muted">{PLACES[at] ?? <Path text={at} />}</p>
    </>
  );
}
