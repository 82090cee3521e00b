/** Turning an endpoint off and on, and deleting it. */

import type { Endpoint } from "../../client/core/wire.ts";
import { TextField } from "../components/fields.tsx";
import { plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { textOf } from "../state/form.ts";
import { leaveRecord } from "../state/place.ts";
import { apiPath } from "../state/queries.ts";
import { request } from "../state/session.ts";

export function disableEndpoint({ id, declaredId, liveWaiters }: Endpoint): Prompt {
  return {
    title: `Disable ${declaredId}?`,
    body: (
      <p>
        It will turn away every request and every new waiter. An event sent meanwhile is lost unless
        its provider retries. Its {plural(liveWaiters, "live waiter")} can still time out.
      </p>
    ),
    action: {
      label: "Disable endpoint",
      destructive: true,
      async run() {
        await request("POST", apiPath("endpoints", id, "/disable"));
        return "Endpoint disabled.";
      },
    },
  };
}

export function enableEndpoint({ id, declaredId }: Endpoint): Prompt {
  return {
    title: `Enable ${declaredId}?`,
    body: <p>It will take deliveries and new waiters again, at the same URL.</p>,
    action: {
      label: "Enable endpoint",
      async run() {
        await request("POST", apiPath("endpoints", id, "/enable"));
        return "Endpoint enabled.";
      },
    },
  };
}

export function deleteEndpoint({ id, declaredId, liveWaiters }: Endpoint): Prompt {
  const path = apiPath("endpoints", id);
  return {
    title: `Delete ${declaredId}?`,
    body: (
      <>
        <p>
          Its URL stops working for good, even if you make another of this name. This cancels{" "}
          <strong>{plural(liveWaiters, "live waiter")}</strong>, and their runs are told. Callbacks
          that are due still go out, and its history can still be searched and erased.
        </p>
        <TextField label="Type its name to confirm" name="name" required />
      </>
    ),
    action: {
      label: "Delete endpoint",
      destructive: true,
      async run(fields) {
        if (textOf(fields, "name") !== declaredId) throw new Error(`Its name is ${declaredId}.`);
        const cancelled = (await request<Endpoint>("GET", path)).liveWaiters;
        await request("DELETE", path);
        leaveRecord("endpoints");
        return `Deleted ${declaredId}, and cancelled ${plural(cancelled, "waiter")}.`;
      },
    },
  };
}
