/** The answer to "why is my run still waiting?", with a cure for each cause. */

import type { ComponentChildren, JSX } from "preact";
import { explainWaiter } from "../../client/core/repairs.ts";
import type { Cause, Cure, Explanation, Waiter } from "../../client/core/wire.ts";
import { ActionButton } from "../components/dialog.tsx";
import { Card } from "../components/layout.tsx";
import { Loaded } from "../components/states.tsx";
import { IdLink } from "../components/values.tsx";
import { mend } from "../dialogs/mend.tsx";
import { resume } from "../dialogs/resume.tsx";
import { withOptionLabels } from "../dialogs/source-fields.tsx";
import { formatDate, label, plural } from "../format.ts";
import { SLOW_POLL_MS, useResource } from "../state/resource.ts";
import { listHref, recordHref } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Comparisons } from "./comparison.tsx";

/** Each further share of this size adds one pause, so a long history is searched less often. */
const DELIVERIES_PER_PAUSE = 5_000;

const RECORD_ID = /((?:whd|waitpoint)_[a-z2-7]{40,})/;

const TITLES: Record<Waiter["status"], string> = {
  waiting: "Why is it still waiting?",
  timed_out: "Why did it time out?",
  resumed: "What happened",
  cancelled: "What happened",
};

/** For the causes whose own name says too little. */
const HEADINGS: Partial<Record<Cause["kind"], string>> = {
  value_elsewhere: "Its event came, with the value at another path",
  arrived_before_waiter: "Its event came before it began to wait",
  arrived_after_waiter: "Its event came too late",
  wrong_url: "Its event went to the wrong URL",
  not_yet: "Nothing points to a fault",
  refused: "Requests were refused",
};
const NO_FAULT: Cause["kind"][] = ["not_yet", "cancelled", "undecided", "member_waiting"];
const ENDPOINT_FAULTS: Cause["kind"][] = ["refused", "no_secret", "endpoint_disabled"];

export function ExplanationCard({ waiter }: { waiter: Waiter }): JSX.Element {
  // The search is slow to repeat, so it reruns early only when the waiter itself moves on.
  const progress = [
    waiter.status,
    waiter.stream?.eventCount,
    waiter.group?.ended,
    ...waiter.callbacks.map(({ status }) => status),
  ];
  const explanation = useResource(
    `${waiter.id} ${progress}`,
    (report) =>
      explainWaiter(api, waiter.id, ({ searched }) =>
        report(`Searched ${plural(searched.deliveries, "delivery", "deliveries")} so far.`),
      ),
    ({ searched }) => SLOW_POLL_MS * (1 + Math.floor(searched.deliveries / DELIVERIES_PER_PAUSE)),
  );
  return (
    <Card title={TITLES[waiter.status]}>
      <Loaded from={explanation}>{(data) => <Findings {...data} waiter={waiter} />}</Loaded>
    </Card>
  );
}

function Findings(props: Explanation & { waiter: Waiter }): JSX.Element {
  const { summary, causes, nearest, searched, waiter } = props;
  return (
    <>
      <div class="findings">
        {/* The summary repeats the first cause, and says where the search could not look. */}
        {causes.length === 0 ? (
          <p>{withLinks(withLocalDates(summary))}</p>
        ) : (
          <ul class="causes" aria-label="Causes">
            {causes.map((cause, index) => (
              <CauseItem key={`${cause.kind} ${index}`} cause={cause} waiter={waiter} />
            ))}
          </ul>
        )}
      </div>
      <Comparisons nearest={nearest} />
      {searched.missing > 0 && causes.length > 0 && (
        <p class="note">
          {plural(searched.missing, "delivery", "deliveries")} could not be searched, being erased,
          dropped or unreadable.
        </p>
      )}
    </>
  );
}

function CauseItem({ cause, waiter }: { cause: Cause; waiter: Waiter }): JSX.Element {
  const { kind } = cause;
  const endpoint = waiter.endpoint.declaredId;
  const cures = "cures" in cause ? cause.cures : [];
  return (
    <li class={NO_FAULT.includes(kind) ? "quiet" : "warn"}>
      <strong>{HEADINGS[kind] ?? label(kind)}</strong>
      <p>{withLinks(messageOf(cause))}</p>
      <div class="actions">
        {cures.map((cure, index) => (
          <CureButton key={cure.action} cure={cure} waiter={waiter} isBest={index === 0} />
        ))}
        {ENDPOINT_FAULTS.includes(kind) && (
          <a class="button" href={recordHref("endpoints", endpoint)}>
            Open the endpoint
          </a>
        )}
        {kind === "callback_failing" && (
          <a class="button" href={listHref("callbacks", { destination: cause.destination })}>
            See all that fail there
          </a>
        )}
      </div>
    </li>
  );
}

function CureButton(props: { cure: Cure; waiter: Waiter; isBest: boolean }): JSX.Element {
  const { cure, waiter, isBest } = props;
  const style = isBest ? "primary" : "";
  if (cure.action === "resolve") {
    return (
      <ActionButton class={style} opens={() => resume(waiter, cure.deliveryId)}>
        Resume with this delivery
      </ActionButton>
    );
  }
  const { rename = {} } = cure;
  return (
    <ActionButton class={style} opens={() => mend({ ...cure, rename })}>
      {Object.keys(rename).length > 0 ? "Mend the path for all" : "Resume all that missed theirs"}
    </ActionButton>
  );
}

/** Other messages may quote an event's values, so what looks like a date in them stays as it is. */
function messageOf({ kind, message }: Cause): string {
  if (kind === "refused") return withLocalDates(withOptionLabels(message));
  return kind === "callback_failing" ? withLocalDates(message) : message;
}

function withLinks(text: string): ComponentChildren {
  return text.split(RECORD_ID).map((part, index) => {
    if (index % 2 === 0) return part;
    return <IdLink section={part.startsWith("whd_") ? "deliveries" : "waiters"} id={part} />;
  });
}

function withLocalDates(text: string): string {
  return text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, formatDate);
}
