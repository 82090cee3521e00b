/** Mending a path for all the waiters that share it, which resumes those whose event is stored. */

import type { JSX } from "preact";
import { type RematchTotals, rematchAll } from "../../client/core/repairs.ts";
import { EndpointField } from "../components/endpoint-field.tsx";
import { TextField } from "../components/fields.tsx";
import { Path } from "../components/values.tsx";
import { formatCount, formatDate, plural } from "../format.ts";
import type { Prompt, Report } from "../state/feedback.ts";
import { givenOf, textOf } from "../state/form.ts";
import { api } from "../state/session.ts";

/** What the fields hold at first. With an empty `rename`, the waiters only look back again. */
interface Start {
  endpoint?: string | undefined;
  rename?: Record<string, string> | undefined;
  tag?: string | undefined;
  since?: string | undefined;
}

export function mend(start: Start): Prompt {
  const renames = Object.entries(start.rename ?? { "": "" });
  const isRename = renames.length > 0;
  const done = isRename ? "mended" : "checked";
  const rematch = (fields: FormData, dryRun: boolean, report: Report): Promise<RematchTotals> =>
    rematchAll(
      api,
      textOf(fields, "endpoint") ?? "",
      { ...givenOf(fields, "tag", "since"), ...(isRename && { rename: renameOf(fields) }), dryRun },
      ({ waiters, resumed }) =>
        report(
          dryRun
            ? `Counting: ${plural(waiters, "waiter")} so far.`
            : `${plural(waiters, "waiter")} ${done} and ${formatCount(resumed)} resumed so far.`,
        ),
    );
  return {
    title: isRename ? "Mend a path" : "Look for events that came early",
    body: <MendFields {...start} renames={renames} />,
    action: {
      label: isRename ? "Mend and resume" : "Resume them",
      async preview(fields, report) {
        const totals = await rematch(fields, true, report);
        const { waiters, resumed } = totals;
        const says = (
          <>
            {plural(waiters, "waiter")} will be {done}, and {formatCount(resumed)} resumed at once.{" "}
            {remarksOn(totals)}
            <Renames of={renameOf(fields)} />
          </>
        );
        return { says, isPossible: (isRename ? waiters : resumed) > 0 };
      },
      async run(fields, report) {
        const totals = await rematch(fields, false, report);
        return {
          title: `Resumed ${plural(totals.resumed, "waiter")}`,
          body: (
            <>
              <p>
                {plural(totals.waiters, "waiter")} {done}. {remarksOn(totals)}
              </p>
              {isRename && <p>New waiters have the old path until your code is changed.</p>}
            </>
          ),
        };
      },
    },
  };
}

function MendFields(props: Start & { renames: [from: string, to: string][] }): JSX.Element {
  const { endpoint, renames, tag, since } = props;
  return (
    <>
      <p>
        {renames.length > 0 && "Every live waiter that has the wrong path gets the right one. "}
        Each waiter whose event has already come is resumed with it. No subscriber is called.
      </p>
      <EndpointField label="Endpoint" name="endpoint" defaultValue={endpoint} required />
      {renames.flatMap(([from, to]) => [
        <TextField
          label="Wrong path"
          name="from"
          defaultValue={from}
          placeholder="event.data.order_id"
          required
        />,
        <TextField
          label="Right path"
          name="to"
          defaultValue={to}
          placeholder="event.data.orderId"
          required
        />,
      ])}
      <div class="pair">
        <TextField label="Only with the tag" name="tag" defaultValue={tag} placeholder="Any" />
        <TextField
          label="Also look back"
          name="since"
          defaultValue={since}
          placeholder="Such as 2h"
          hint="Before each waiter began."
        />
      </div>
    </>
  );
}

/** The paths in full, since a narrow field hides the ends in which they differ. */
function Renames({ of }: { of: Record<string, string> }): JSX.Element {
  return (
    <ul>
      {Object.entries(of).map(([from, to]) => (
        <li key={from}>
          <code>
            <Path text={from} />
          </code>{" "}
          becomes{" "}
          <code>
            <Path text={to} />
          </code>
        </li>
      ))}
    </ul>
  );
}

function renameOf(fields: FormData): Record<string, string> {
  const paths = (name: string): string[] => fields.getAll(name).map((it) => String(it).trim());
  return Object.fromEntries(paths("from").map((from, index) => [from, paths("to")[index] ?? ""]));
}

function remarksOn({ waiters, resumed, skipped, searchedSince }: RematchTotals): string {
  return [
    waiters > resumed && `No event has come yet for ${formatCount(waiters - resumed)}.`,
    skipped > 0 && `Left alone, for having both paths: ${plural(skipped, "waiter")}.`,
    searchedSince && `Deliveries from before ${formatDate(searchedSince)} are no longer stored.`,
  ]
    .filter(Boolean)
    .join(" ");
}
