/** Cancelling one waiter, or all that have a tag. */

import { cancelTagged } from "../../client/core/repairs.ts";
import type { CancelResult, Waiter } from "../../client/core/wire.ts";
import { EndpointField } from "../components/endpoint-field.tsx";
import { TextField } from "../components/fields.tsx";
import { plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { textOf } from "../state/form.ts";
import { apiPath } from "../state/queries.ts";
import type { Query } from "../state/route.ts";
import { api, request } from "../state/session.ts";

export function cancelWaiter({ id, group }: Waiter): Prompt {
  const members = group?.rest === "cancel" && plural(group.size - group.ended, "waiting member");
  return {
    title: "Cancel this waiter?",
    body: (
      <p>
        Its run is told that the wait was cancelled, and a later webhook will not resume it.{" "}
        {members && `This also cancels its ${members}. `}This cannot be undone.
      </p>
    ),
    action: {
      label: "Cancel waiter",
      destructive: true,
      async run() {
        const result = await request<CancelResult>("POST", apiPath("waiters", id, "/cancel"));
        if (result.cancelled) return "Waiter cancelled.";
        if (group) return "Too late to cancel: it had already ended.";
        return `Too late to cancel: it had already ${result.deliveryId ? "been resumed" : "timed out"}.`;
      },
    },
  };
}

export function cancelByTag({ endpoint, tag }: Query): Prompt {
  const waiters = (count: number): string => plural(count, "waiter");
  const cancel = (fields: FormData, dryRun: boolean, onProgress: (soFar: number) => void) =>
    cancelTagged(
      api,
      textOf(fields, "endpoint") ?? "",
      { tag: textOf(fields, "tag") ?? "", dryRun },
      onProgress,
    );
  return {
    title: "Cancel waiters by tag",
    body: (
      <>
        <p>
          Their runs are told that the wait was cancelled, and later webhooks will not resume them.
          This cannot be undone.
        </p>
        <div class="pair">
          <EndpointField label="Endpoint" name="endpoint" defaultValue={endpoint} required />
          <TextField label="Tag" name="tag" defaultValue={tag} required />
        </div>
      </>
    ),
    action: {
      label: "Cancel waiters",
      destructive: true,
      async preview(fields, report) {
        const count = await cancel(fields, true, (n) => report(`Counting: ${waiters(n)} so far.`));
        return { says: `${waiters(count)} will be cancelled.`, isPossible: count > 0 };
      },
      async run(fields, report) {
        const count = await cancel(fields, false, (n) => report(`${waiters(n)} cancelled so far.`));
        return `${waiters(count)} cancelled.`;
      },
    },
  };
}
