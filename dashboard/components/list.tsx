/** Filters and paging. Both live in the address, so a view can be shared and Back works. */

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Endpoint, Page } from "../../client/core/wire.ts";
import { label, plural } from "../format.ts";
import type { PageResource } from "../state/queries.ts";
import { changedHref, go, route } from "../state/route.ts";
import { Loaded } from "./states.tsx";

interface FilterProps {
  name: string;
  value: string | undefined;
}

type Option = [value: string, text: string];

export function SelectFilter({
  name,
  value = "",
  options,
}: FilterProps & { options: Option[] }): JSX.Element {
  // An address can name a value that is not on offer; the control must still tell the truth.
  const all: Option[] = options.some(([known]) => known === value)
    ? options
    : [...options, [value, value]];
  return (
    <label>
      {label(name)}
      <select
        value={value}
        onChange={(event) => go(changedHref({ [name]: event.currentTarget.value }))}
      >
        {all.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function statusOptions(statuses: string[]): Option[] {
  return statuses.map((status) => [status, label(status)]);
}

export function endpointOptions(endpoints: Endpoint[] = []): Option[] {
  return endpoints.map(({ declaredId }) => [declaredId, declaredId]);
}

export function TextFilter({
  name,
  value = "",
  hint,
}: FilterProps & { hint: string }): JSX.Element {
  // Held here, so that a refresh does not wipe what is being typed.
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [value]);
  return (
    <label>
      {label(name)}
      <input
        type="search"
        value={draft}
        placeholder={hint}
        spellcheck={false}
        autocapitalize="off"
        onInput={({ currentTarget }) => {
          setDraft(currentTarget.value);
          if (currentTarget.value === "") go(changedHref({ [name]: undefined }));
        }}
        onChange={({ currentTarget }) => go(changedHref({ [name]: currentTarget.value.trim() }))}
      />
    </label>
  );
}

interface PagedListProps<Row> {
  from: PageResource<Row>;
  empty: ComponentChildren;
  children(rows: Row[]): ComponentChildren;
}

export function PagedList<Row>({ from, empty, children }: PagedListProps<Row>): JSX.Element {
  return (
    <div class="card">
      <Loaded from={from}>
        {({ data, pagination }) => (
          <>
            {data.length > 0 ? children(data) : empty}
            <Pager {...pagination} />
          </>
        )}
      </Loaded>
      {!from.data && !from.error && from.searched > 0 && (
        <p class="pager muted" role="status">
          Nothing in {plural(from.searched, "page")} so far. Still searching.
        </p>
      )}
    </div>
  );
}

function Pager({ next, previous }: Page<unknown>["pagination"]): JSX.Element | null {
  const { after, before } = route.value.query;
  const isFirstPage = !after && !before;
  if (isFirstPage && !next) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {!isFirstPage && <a href={changedHref({})}>Newest</a>}
      {previous && <a href={changedHref({ before: previous })}>Newer</a>}
      {next && <a href={changedHref({ after: next })}>Older</a>}
    </nav>
  );
}
