/** Creating an endpoint, and changing its settings. */

import type { JSX } from "preact";
import { stringify } from "../../client/core/json.ts";
import { lacksSecret } from "../../client/core/management.ts";
import type { Endpoint } from "../../client/core/wire.ts";
import { TextArea, TextField } from "../components/fields.tsx";
import { plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { jsonOf, textOf } from "../state/form.ts";
import { apiPath } from "../state/queries.ts";
import { isNotFound } from "../state/resource.ts";
import { go, recordHref } from "../state/route.ts";
import { request } from "../state/session.ts";
import { SourceFields, sourceOf } from "./source-fields.tsx";
import { TargetFields, targetOf } from "./target-fields.tsx";

export function createEndpoint(): Prompt {
  return {
    title: "New endpoint",
    body: (
      <>
        <TextField
          label="Name"
          name="id"
          hint="Your code refers to it by this, and it cannot be changed."
          required
        />
        <Settings />
      </>
    ),
    action: {
      label: "Create endpoint",
      async run(fields) {
        const name = textOf(fields, "id") ?? "";
        const path = apiPath("endpoints", name);
        // A PUT would replace the settings of one that is there.
        if (await exists(path)) throw new Error(`There is already an endpoint named ${name}.`);
        const made = await request<Endpoint>("PUT", path, { body: changesOf(fields) });
        go(recordHref("endpoints", name));
        const next = lacksSecret(made) ? " It refuses every request until it has a secret." : "";
        return `Created ${name}.${next}`;
      },
    },
  };
}

export function editEndpoint(endpoint: Endpoint): Prompt {
  const { id, declaredId, liveWaiters } = endpoint;
  return {
    title: `Edit ${declaredId}`,
    body: (
      <>
        <p>Its URL, its secret and its {plural(liveWaiters, "live waiter")} stay as they are.</p>
        <Settings of={endpoint} />
      </>
    ),
    action: {
      label: "Save changes",
      async run(fields) {
        await request("PATCH", apiPath("endpoints", id), { body: changesOf(fields, endpoint) });
        return `Saved ${declaredId}.`;
      },
    },
  };
}

async function exists(path: string): Promise<boolean> {
  try {
    await request("GET", path);
    return true;
  } catch (error) {
    if (isNotFound(error)) return false;
    throw error;
  }
}

function Settings({ of: endpoint }: { of?: Endpoint }): JSX.Element {
  const { source, resume } = endpoint ?? {};
  const { tenantId, externalRef, dedupeWindow, metadata } = textsOf(endpoint);
  return (
    <>
      <SourceFields current={source} />
      <TextField
        label="Tenant"
        name="tenantId"
        defaultValue={tenantId}
        placeholder="None"
        hint="Your id for the customer that it serves. That tenant's keys reach it."
      />
      <details class="more">
        <summary>More settings</summary>
        <div>
          <TextField label="External reference" name="externalRef" defaultValue={externalRef} />
          <TextField
            label="Duplicate window"
            name="dedupeWindow"
            defaultValue={dedupeWindow}
            placeholder="The provider's usual"
            hint="For how long a repeat is dropped, such as 3d. With 0s, none is."
          />
          <TargetFields label="Default callback target" current={resume?.destination} />
          {resume && (
            <label class="choice">
              <input type="checkbox" name="hasNoTarget" /> Remove the default target
            </label>
          )}
          <TextArea
            label="Metadata"
            name="metadata"
            defaultValue={metadata}
            hint="A JSON object, which every callback carries."
            rows={3}
          />
        </div>
      </details>
    </>
  );
}

type TextName = "tenantId" | "externalRef" | "dedupeWindow" | "metadata";

/** What the text fields hold at first. */
function textsOf(endpoint: Endpoint | undefined): Record<TextName, string> {
  const { tenantId, externalRef, dedupeWindow, metadata = {} } = endpoint ?? {};
  return {
    tenantId: tenantId ?? "",
    externalRef: externalRef ?? "",
    dedupeWindow: dedupeWindow ?? "",
    metadata: Object.keys(metadata).length > 0 ? stringify(metadata, 2) : "",
  };
}

/** Only what was edited, so that nobody else's change is undone. Null clears a stored value. */
function changesOf(fields: FormData, endpoint?: Endpoint): object {
  const edited = Object.entries(textsOf(endpoint))
    .filter(([name, text]) => fields.get(name) !== text)
    .map(([name]) => {
      const value =
        name === "metadata" ? jsonOf(fields, name, "The metadata") : textOf(fields, name);
      return [name, value ?? null];
    });
  return {
    source: sourceOf(fields),
    resume: fields.has("hasNoTarget") ? null : targetOf(fields),
    ...Object.fromEntries(edited),
  };
}
