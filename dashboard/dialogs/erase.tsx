/** Erasing one waiter or one delivery. */

import type { JSX } from "preact";
import {
  type ErasurePreview,
  eraseDelivery as erase,
  previewErasure,
} from "../../client/core/records.ts";
import type { Delivery, Waiter } from "../../client/core/wire.ts";
import { IdLink } from "../components/values.tsx";
import { formatList, plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { leaveRecord } from "../state/place.ts";
import { apiPath } from "../state/queries.ts";
import { api, request } from "../state/session.ts";

export function eraseWaiter({ id }: Waiter): Prompt {
  return {
    title: "Erase this waiter?",
    body: (
      <p>
        Its match, context and result are removed, and its run can no longer read them. A delivery
        is erased separately. This cannot be undone.
      </p>
    ),
    action: {
      label: "Erase for good",
      destructive: true,
      async run() {
        await request("DELETE", apiPath("waiters", id));
        leaveRecord("waiters");
        return "Erased 1 waiter.";
      },
    },
  };
}

export function eraseDelivery({ id }: Delivery): Prompt {
  /** What the user has been told, and so has agreed to. */
  let told: ErasurePreview;
  return {
    title: "Erase this delivery?",
    body: (
      <p>
        Its event, query and headers are removed. A failed callback that carries it can no longer be
        sent. This cannot be undone.
      </p>
    ),
    action: {
      label: "Erase for good",
      destructive: true,
      async preview() {
        told = await previewErasure(api, id);
        return { says: <Losses {...told} />, isPossible: true };
      },
      async run() {
        const pending = told.pendingCallbacks.runs + told.pendingCallbacks.subscribers;
        await erase(api, id, { cancelCallbacks: pending > 0 });
        leaveRecord("deliveries");
        const cancelled = pending > 0 ? `, and cancelled ${plural(pending, "callback")}` : "";
        return `Erased ${deliveries(told.deliveries)}${cancelled}.`;
      },
    },
  };
}

function deliveries(count: number): string {
  return plural(count, "delivery", "deliveries");
}

function Losses({ deliveries: count, original, pendingCallbacks }: ErasurePreview): JSX.Element {
  const { runs, subscribers } = pendingCallbacks;
  const untold = formatList([
    ...(runs > 0 ? [plural(runs, "run")] : []),
    ...(subscribers > 0 ? [plural(subscribers, "subscriber")] : []),
  ]);
  return (
    <>
      {deliveries(count)} will be erased
      {original ? (
        <>
          : this is a replay, so its original, <IdLink section="deliveries" id={original} />, goes
          too, with all its replays.
        </>
      ) : (
        `${count > 1 ? ": this one and its replays" : ""}.`
      )}
      {untold && (
        <p class="problem">
          It is still being sent to {untold}. Erasing cancels that, so the event never gets there.
          To avoid this, go back and choose Retry now.
        </p>
      )}
    </>
  );
}
