import type { JSX } from "preact";
import { describeRule } from "../../client/core/group-text.ts";
import { stringify } from "../../client/core/json.ts";
import type { WaiterSummary } from "../../client/core/wire.ts";
import { plural } from "../format.ts";
import { Path } from "./values.tsx";

/** What a waiter waits for, a line per path. */
export function Condition({ of: waiter }: { of: WaiterSummary }): JSX.Element {
  const { match, filter, stream, approval, group } = waiter;
  if (approval) {
    return (
      <>
        <span class="muted">An answer to</span> <bdi>{approval.title}</bdi>
      </>
    );
  }
  if (group) return <>A group: {describeRule(group)}</>;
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
      {filter !== null && <Clause word="where" filter={filter} />}
      {stream?.until && <Clause word="until" filter={stream.until} />}
      {stream && <li class="muted">A stream of up to {plural(stream.maxEvents, "event")}</li>}
    </ul>
  );
}

function Clause({ word, filter }: { word: string; filter: string }): JSX.Element {
  return (
    <li>
      <code>
        <span class="muted">{word}</span> {filter}
      </code>
    </li>
  );
}
