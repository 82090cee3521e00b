/** One page of a list, with how many there are and the way to the others. */

import type { ComponentChildren, JSX } from "preact";
import { ApiError } from "../../client/core/errors.ts";
import type { Page } from "../../client/core/wire.ts";
import { formatCount, plural } from "../format.ts";
import type { Resource } from "../state/resource.ts";
import { changedHref, route } from "../state/route.ts";
import { Empty, Loaded } from "./states.tsx";

/** How the API names the filter that it refuses. */
const PARAMETER_PREFIX = /^filter\[\w+\]: /;

interface PagedListProps<Row> {
  from: Resource<Page<Row>>;
  /** What one row is, and what several are if that takes more than an "s". */
  noun: [one: string, many?: string];
  /** How many there are in all, for a list whose pages do not say. */
  total?: number | undefined;
  /** The list is in order of name, not of age. */
  isByName?: boolean;
  empty: ComponentChildren;
  children(rows: Row[]): ComponentChildren;
}

export function PagedList<Row>(props: PagedListProps<Row>): JSX.Element {
  const { from, empty, children } = props;
  return (
    <div class="card">
      {isBadFilter(from.error) ? (
        <Empty title="Check the filters">
          <p role="status">{from.error.message.replace(PARAMETER_PREFIX, "")}</p>
        </Empty>
      ) : (
        <Loaded from={from}>
          {(page) => (
            <>
              {page.data.length > 0 ? children(page.data) : empty}
              <Pager {...props} page={page} />
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}

/** Filters apply while they are typed, so one that is not whole yet is no failure. */
function isBadFilter(error: Error | undefined): error is ApiError {
  return error instanceof ApiError && [400, 404].includes(error.status);
}

function Pager<Row>(props: PagedListProps<Row> & { page: Page<Row> }): JSX.Element | null {
  const { noun, isByName, page } = props;
  const { next, previous } = page.pagination;
  const { after, before } = route.value.query;
  const isFirstPage = !after && !before;
  const shown = page.data.length;
  if (isFirstPage && !next && shown === 0) return null;
  const total = isFirstPage && !next ? shown : (page.total ?? props.total);
  return (
    <nav class="pager" aria-label="Pages">
      <p class="muted">
        {total === undefined && `${plural(shown, ...noun)} on this page`}
        {total !== undefined && total > shown && `${formatCount(shown)} of `}
        {total !== undefined && plural(Math.max(total, shown), ...noun)}
      </p>
      {!isFirstPage && <a href={changedHref({})}>{isByName ? "First" : "Newest"}</a>}
      {previous && <a href={changedHref({ before: previous })}>Newer</a>}
      {next && <a href={changedHref({ after: next })}>{isByName ? "Next" : "Older"}</a>}
    </nav>
  );
}
