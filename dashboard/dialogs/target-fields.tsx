/** The fields that say where callbacks go. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Target } from "../../client/core/wire.ts";
import { Select, TextField } from "../components/fields.tsx";
import { textOf } from "../state/form.ts";

interface TargetFieldsProps {
  label: string;
  /** The stored destination. The API shows no more of a URL than its origin, so a blank keeps it. */
  current?: string | undefined;
  required?: boolean;
}

export function TargetFields({ label, current, required = false }: TargetFieldsProps): JSX.Element {
  const [isGiven, setGiven] = useState(false);
  return (
    <>
      <TextField
        label={label}
        name="url"
        placeholder={current ? `Unchanged (${current})` : "https://app.example.com/hook"}
        hint="A whole URL, an engine's name, or a relay and a path, as in relay:laptop/resume."
        required={required && !current}
        onInput={({ currentTarget }) => setGiven(currentTarget.value !== "")}
      />
      {isGiven && (
        <Select
          label="Its callbacks carry"
          name="omitEvent"
          options={[
            ["", "The whole event"],
            ["yes", "Only ids, for a receiver that takes small requests"],
          ]}
        />
      )}
    </>
  );
}

export function targetOf(fields: FormData): Target | undefined {
  const destination = textOf(fields, "url");
  if (!destination) return undefined;
  const rest = fields.get("omitEvent") ? { omitEvent: true } : {};
  const [, relay, path] = /^relay:([^/]+)(\/.*)?$/.exec(destination) ?? [];
  if (relay) return { relay, ...(path && { path }), ...rest };
  return destination.includes("/")
    ? { url: destination, ...rest }
    : { orchestrator: destination, ...rest };
}
