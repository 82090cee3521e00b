/** Sending a delivery to subscribers a second time. */

import { replayDelivery } from "../../client/core/management.ts";
import type { Delivery } from "../../client/core/wire.ts";
import { type Option, Select } from "../components/fields.tsx";
import { formatList, plural } from "../format.ts";
import type { Preview, Prompt } from "../state/feedback.ts";
import { textOf } from "../state/form.ts";
import { go, recordHref } from "../state/route.ts";
import { api } from "../state/session.ts";

/** Whether a replay could reach anyone who is not owed the original. */
export function canReplay({ replayTargets }: Delivery): boolean {
  return replayTargets.some(({ isRetrying }) => !isRetrying);
}

export function replay(delivery: Delivery): Prompt {
  const { id, replayTargets } = delivery;
  const options: Option[] = [
    ["", "Every subscriber whose filter passes"],
    ...replayTargets.map(({ id }): Option => [id, `Only ${id}, whatever its filter`]),
  ];
  return {
    title: "Replay this delivery?",
    body: (
      <>
        <p>Subscribers get the event again, as a new delivery. A replay never resumes a waiter.</p>
        <Select label="Send to" name="subscriber" options={options} />
      </>
    ),
    action: {
      label: "Replay",
      preview: async (fields) => previewOf(delivery, textOf(fields, "subscriber")),
      async run(fields) {
        const made = await replayDelivery(api, id, textOf(fields, "subscriber"));
        go(recordHref("deliveries", made.deliveryId));
        return `Replayed to ${formatList(made.sentTo) || "nobody"}, as a new delivery.`;
      },
    },
  };
}

function previewOf({ replayTargets }: Delivery, only: string | undefined): Preview {
  const takers = replayTargets.filter(({ id, passesFilter }) =>
    only ? id === only : passesFilter,
  );
  const namesOf = (some: typeof takers): string => formatList(some.map(({ id }) => id));
  const owed = namesOf(takers.filter(({ isRetrying }) => isRetrying));
  if (owed) {
    const says = `The original is still being retried for ${owed}, so a replay would arrive twice. Go back and choose Retry now.`;
    return { says, isPossible: false };
  }
  if (takers.length === 0) {
    return { says: "No subscriber's filter passes it, so nobody would get it.", isPossible: false };
  }
  const says = `${plural(takers.length, "subscriber")} will get it: ${namesOf(takers)}.`;
  return { says, isPossible: true };
}
