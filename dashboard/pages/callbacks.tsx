import type { JSX } from "preact";
import type { Callback } from "../../client/core/wire.ts";
import { CallbackTable } from "../components/callback-table.tsx";
import { ActionButton } from "../components/dialog.tsx";
import { Filters, SelectFilter, statusOptions, TextFilter } from "../components/filters.tsx";
import { Heading } from "../components/layout.tsx";
import { PagedList } from "../components/list.tsx";
import { Empty } from "../components/states.tsx";
import { callbackFilters, cancelListed, redeliverListed } from "../dialogs/callbacks.tsx";
import { usePage } from "../state/queries.ts";
import { isFiltered, pageQuery, type Query } from "../state/route.ts";

const STATUSES = statusOptions("Failed or pending", ["failed", "pending", "accepted", "cancelled"]);

export function CallbacksPage({ query }: { query: Query }): JSX.Element {
  const { status } = query;
  const callbacks = usePage<Callback>("/callbacks", {
    ...callbackFilters(query),
    ...pageQuery(query),
  });
  const empty = (
    <Empty
      title={
        isFiltered(query) ? "No callback fits these filters" : "No callback is failed or pending"
      }
    >
      <p>
        One that is refused stays pending while it is retried, for up to 3 days, and then fails.
      </p>
    </Empty>
  );
  return (
    <>
      <Heading
        title="Callbacks"
        detail="The signed requests that wake your runs and reach your subscribers."
      >
        {status !== "accepted" && status !== "cancelled" && (
          <>
            <ActionButton opens={cancelListed}>Cancel all</ActionButton>
            <ActionButton class="primary" opens={redeliverListed}>
              Redeliver all
            </ActionButton>
          </>
        )}
      </Heading>
      <Filters>
        <SelectFilter name="status" options={STATUSES} />
        <TextFilter name="destination" placeholder="Origin, name or relay:name" />
      </Filters>
      <PagedList from={callbacks} noun={["callback"]} empty={empty}>
        {(rows) => <CallbackTable callbacks={rows} page="list" />}
      </PagedList>
    </>
  );
}
