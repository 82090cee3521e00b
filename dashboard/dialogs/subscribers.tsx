/** Adding, changing and removing an endpoint's subscribers. */

import type { JSX } from "preact";
import { cancelAll } from "../../client/core/management.ts";
import type { Endpoint, Subscriber } from "../../client/core/wire.ts";
import { TextField } from "../components/fields.tsx";
import { plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { textOf } from "../state/form.ts";
import { apiPath } from "../state/queries.ts";
import { api, request } from "../state/session.ts";
import { callbackFilters } from "./callbacks.tsx";
import { TargetFields, targetOf } from "./target-fields.tsx";

/** One that names no target keeps the one that it has. */
interface Entry {
  id: string;
  filter?: string | undefined;
}

export function addSubscriber(endpoint: Endpoint): Prompt {
  return {
    title: "Add a subscriber",
    body: (
      <>
        <p>From now on it is sent every delivery that passes its filter.</p>
        <TextField label="Name" name="id" required />
        <SubscriberFields />
      </>
    ),
    action: {
      label: "Add subscriber",
      async run(fields) {
        const id = textOf(fields, "id") ?? "";
        await change(endpoint, (all) => {
          if (all.some((each) => each.id === id)) throw new Error(`${id} is a subscriber already.`);
          return [...all, entryOf(id, fields)];
        });
        return `Added ${id}.`;
      },
    },
  };
}

export function editSubscriber(endpoint: Endpoint, subscriber: Subscriber): Prompt {
  const { id } = subscriber;
  return {
    title: `Edit ${id}`,
    body: (
      <>
        <p>If you change its destination, the callbacks that are being retried go there at once.</p>
        <SubscriberFields of={subscriber} />
      </>
    ),
    action: {
      label: "Save changes",
      async run(fields) {
        await change(endpoint, (all) => all.map((it) => (it.id === id ? entryOf(id, fields) : it)));
        return `Saved ${id}.`;
      },
    },
  };
}

export function removeSubscriber(endpoint: Endpoint, { id, destination }: Subscriber): Prompt {
  const filters = callbackFilters({ endpoint: endpoint.id, destination });
  return {
    title: `Remove ${id}?`,
    body: <p>It is sent nothing more, and its pending and failed callbacks are cancelled.</p>,
    action: {
      label: "Remove subscriber",
      destructive: true,
      async preview(_, report) {
        const count = await cancelAll(api, { ...filters, dryRun: "true" }, (soFar) =>
          report(`Counting: ${plural(soFar, "callback")} so far.`),
        );
        // They are counted by destination, which other subscribers and runs may share.
        const says = `Up to ${plural(count, "callback")} to ${destination} will be cancelled.`;
        return { says: count > 0 ? says : "It is owed no callback.", isPossible: true };
      },
      async run() {
        await change(endpoint, (all) => all.filter((each) => each.id !== id));
        return `Removed ${id}.`;
      },
    },
  };
}

function SubscriberFields({ of }: { of?: Subscriber }): JSX.Element {
  return (
    <>
      <TargetFields label="Destination" current={of?.destination} required />
      <TextField
        label="Filter"
        name="filter"
        defaultValue={of?.filter ?? ""}
        placeholder="event.type == 'charge.refunded'"
        hint="Without one, it takes every delivery."
      />
    </>
  );
}

function entryOf(id: string, fields: FormData): Entry {
  return { id, filter: textOf(fields, "filter"), ...targetOf(fields) };
}

/** The list is read afresh, so that one that was added while the dialog was open is not removed. */
async function change({ id }: Endpoint, edit: (all: Entry[]) => Entry[]): Promise<void> {
  const path = apiPath("endpoints", id);
  const { subscribers } = await request<Endpoint>("GET", path);
  const all = subscribers.map(({ id, filter }) => ({ id, filter: filter ?? undefined }));
  await request("PATCH", path, { body: { subscribers: edit(all) } });
}
