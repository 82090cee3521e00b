/** What is wrong with an endpoint now, and the refusals that are over. */

import type { JSX } from "preact";
import type { EndpointStats } from "../../client/core/wire.ts";
import { Time } from "../components/values.tsx";
import { withOptionLabels } from "../dialogs/source-fields.tsx";
import { formatCount } from "../format.ts";
import { listHref, type Section } from "../state/route.ts";

interface Alert {
  title: string;
  advice: string;
  /** The list in which to go on. */
  see?: Section;
}

export const ALERTS: Record<EndpointStats["alerts"][number], Alert> = {
  refusals: { title: "Requests are refused", advice: "The reasons are listed below." },
  callbacks_failing: {
    title: "Callbacks are failing",
    advice: "Mend the receiver, and then redeliver them.",
    see: "callbacks",
  },
  storage: {
    title: "Storage is nearly full",
    advice: "Live waiters and unsent callbacks fill it. Redeliver or cancel what is stuck.",
    see: "callbacks",
  },
  waiter_limit: {
    title: "Too many waiters",
    advice: "New runs cannot wait at the limit. Cancel those that are not needed any more.",
    see: "waiters",
  },
  stuck_waiters: {
    title: "Waiters are missing their events",
    advice: "Events hold the awaited values at another path. Open a waiter to mend them all.",
    see: "waiters",
  },
};

export function Trouble({ stats }: { stats: EndpointStats }): JSX.Element {
  const { declaredId: endpoint, refusals, alerts } = stats;
  return (
    <>
      {refusals
        .filter(({ isCurrent }) => isCurrent)
        .map((refusal) => (
          <div key={refusal.reason} class="callout bad trouble">
            <strong>
              <Tally {...refusal} />
            </strong>
            <p>{withOptionLabels(refusal.advice)}</p>
          </div>
        ))}
      {alerts
        .filter((kind) => kind !== "refusals")
        .map((kind) => {
          const { title, advice, see } = ALERTS[kind];
          const status = see === "waiters" ? "waiting" : undefined;
          return (
            <div key={kind} class="callout bad trouble">
              <strong>{title}</strong>
              <p>
                {advice} {see && <a href={listHref(see, { endpoint, status })}>See the {see}</a>}
              </p>
            </div>
          );
        })}
    </>
  );
}

/** Draws nothing if there are none. */
export function PastRefusals({ refusals }: EndpointStats): JSX.Element | null {
  const past = refusals.filter(({ isCurrent }) => !isCurrent);
  if (past.length === 0) return null;
  return (
    <section class="refusals" aria-label="Earlier refusals">
      {past.map((refusal) => (
        <details key={refusal.reason}>
          <summary>
            <Tally {...refusal} />
          </summary>
          <p>{withOptionLabels(refusal.advice)}</p>
        </details>
      ))}
    </section>
  );
}

function Tally({ reason, count, lastAt }: EndpointStats["refusals"][number]): JSX.Element {
  return (
    <>
      {formatCount(count)} refused for {reason.replaceAll("_", " ")}, the last <Time at={lastAt} />
    </>
  );
}
