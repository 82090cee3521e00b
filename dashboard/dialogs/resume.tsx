/** Resuming a waiter by hand: with a stored delivery, or with an event that is typed. */

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { type Resolution, resolveWaiter } from "../../client/core/repairs.ts";
import type { Delivery, Waiter } from "../../client/core/wire.ts";
import { type Option, Select, TextArea, TextField } from "../components/fields.tsx";
import { formatDate, plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { jsonOf, textOf } from "../state/form.ts";
import { apiPath } from "../state/queries.ts";
import { api, request } from "../state/session.ts";

const WAYS: Option[] = [
  ["delivery", "A stored delivery"],
  ["event", "An event that I type"],
];

export function resume(waiter: Waiter, deliveryId?: string): Prompt {
  const { id, approval, stream, callbacks } = waiter;
  return {
    title: "Resume this waiter by hand?",
    body: (
      <>
        <p>
          Its run goes on as if this event had matched{stream && ", and had ended the stream"}. No
          subscriber is called. This cannot be undone.
        </p>
        {approval ? <AnswerFields {...approval} /> : <EventFields deliveryId={deliveryId} />}
      </>
    ),
    action: {
      label: "Resume waiter",
      async preview(fields) {
        return { says: await outlookOf(resolutionOf(fields)), isPossible: true };
      },
      async run(fields) {
        await resolveWaiter(api, id, resolutionOf(fields));
        return callbacks.length > 0
          ? `Waiter resumed, and ${plural(callbacks.length, "callback")} queued.`
          : "Waiter resumed. Its run gets the event when it next asks.";
      },
    },
  };
}

function EventFields({ deliveryId }: { deliveryId: string | undefined }): JSX.Element {
  const [way, setWay] = useState("delivery");
  return (
    <>
      {!deliveryId && <Select label="Resume it with" options={WAYS} onChoice={setWay} />}
      {way === "delivery" ? (
        <TextField
          label="Delivery"
          name="deliveryId"
          defaultValue={deliveryId}
          placeholder="whd_…"
          required
        />
      ) : (
        <TextArea label="Event" name="event" placeholder='{"type": "paid"}' required rows={7} />
      )}
    </>
  );
}

function AnswerFields({ choices, comment }: NonNullable<Waiter["approval"]>): JSX.Element {
  const options = choices.map((choice): Option => [choice, choice]);
  return (
    <>
      <Select label="Answer" name="choice" options={[["", "Choose one"], ...options]} required />
      {comment && <TextField label="Comment" name="comment" />}
    </>
  );
}

function resolutionOf(fields: FormData): Resolution {
  const deliveryId = textOf(fields, "deliveryId");
  if (deliveryId) return { deliveryId };
  if (fields.has("event")) return { event: jsonOf(fields, "event", "The event") };
  return { event: { choice: fields.get("choice"), comment: textOf(fields, "comment") } };
}

async function outlookOf(resolution: Resolution): Promise<ComponentChildren> {
  if ("event" in resolution) return "1 waiter will be resumed with what you have entered.";
  const path = apiPath("deliveries", resolution.deliveryId);
  const { eventType, createdAt, waiterIds } = await request<Delivery>("GET", path);
  return (
    <>
      1 waiter will be resumed with the {eventType} event that came on {formatDate(createdAt)}.
      {waiterIds.length > 0 && (
        <p class="problem">
          That delivery has already resumed another waiter, so it may be another run's.
        </p>
      )}
    </>
  );
}
