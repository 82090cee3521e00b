import type { JSX } from "preact";
import { stringify } from "../../client/core/json.ts";
import type { WaiterSummary } from "../../client/core/wire.ts";
import { Path } from "./values.tsx";

/** What a waiter waits for, a line per path. */
export function Condition({ of: { match, filter, approval } }: { of: WaiterSummary }): JSX.Element {
  if (approval) {
    return (
      <>
        <span class="muted">An answer to</span> <bdi>{approval.title}</bdi>
      </>
    );
  }
  return (
    <ul class="condition">
      {match === null && <li>Any delivery to its own URL</li>}
      {Object.entries(match ?? {}).map(([path, value]) => (
        <li key={path}>
          <code>
            <span class="muted">
              <Path text={path} /> =
            </span>{" "}
            {stringify(value)}
          </code>
        </li>
      ))}
      {filter !== null && (
        <li>
          <code>
            <span class="muted">where</span> {filter}
          </code>
        </li>
      )}
    </ul>
  );
}
