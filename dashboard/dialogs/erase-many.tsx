/** Erasing every record that holds a value, or that passes a filter. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type ErasureRequest, type ErasureTotals, eraseAll } from "../../client/core/records.ts";
import { EndpointField } from "../components/endpoint-field.tsx";
import { type Option, Select, TextField } from "../components/fields.tsx";
import { plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { givenOf, textOf } from "../state/form.ts";
import type { Query } from "../state/route.ts";
import { api } from "../state/session.ts";

const WAYS: Option[] = [
  ["value", "Holds a value"],
  ["filter", "Passes a filter"],
];

/** `start` has what the fields hold at first. */
export function eraseMany(start: Query): Prompt {
  return {
    title: "Erase data",
    body: <ErasureFields {...start} />,
    action: {
      label: "Erase for good",
      destructive: true,
      async preview(fields, report) {
        const totals = await eraseAll(api, { ...bodyOf(fields), dryRun: true }, (soFar) =>
          report(`Counting: ${records(soFar.erased)} so far.`),
        );
        const says = `${records(totals.erased)} will be erased. ${leftOver(totals)}`;
        const isNone = totals.erased + totals.stillNeeded + totals.nearMatches === 0;
        return { says: isNone ? "No record fits." : says, isPossible: totals.erased > 0 };
      },
      async run(fields, report) {
        const totals = await eraseAll(api, bodyOf(fields), (soFar) =>
          report(`${records(soFar.erased)} erased so far.`),
        );
        return {
          title: `Erased ${records(totals.erased)}`,
          body: <p>{leftOver(totals) || "No record that fits is left."}</p>,
        };
      },
    },
  };
}

function ErasureFields({ value, where, endpoint, tenant }: Query): JSX.Element {
  const [way, setWay] = useState(where ? "filter" : "value");
  return (
    <>
      <p>Deliveries and waiters are removed, on deleted endpoints too. This cannot be undone.</p>
      <Select label="Erase everything that" options={WAYS} value={way} onChoice={setWay} />
      {way === "value" ? (
        <TextField
          key="value"
          label="Value"
          name="value"
          defaultValue={value}
          hint="The whole of it. Case counts, except in an email address."
          required
        />
      ) : (
        <TextField
          key="filter"
          label="Filter"
          name="filter"
          defaultValue={where}
          placeholder="event.data.object.customer == 'cus_42'"
          required
        />
      )}
      <div class="pair">
        <EndpointField label="Endpoint" name="endpoint" defaultValue={endpoint} placeholder="All" />
        <TextField label="Tenant" name="tenantId" defaultValue={tenant} placeholder="All" />
      </div>
    </>
  );
}

function bodyOf(fields: FormData): ErasureRequest {
  const filter = textOf(fields, "filter");
  const which = filter ? { filter } : { value: textOf(fields, "value") ?? "" };
  return { ...which, ...givenOf(fields, "endpoint", "tenantId") };
}

function records(count: number): string {
  return plural(count, "record");
}

function leftOver({ stillNeeded, nearMatches }: ErasureTotals): string {
  const needed = `${records(stillNeeded)} must stay, because a run still waits or a callback is still being tried. Cancel those, or let them end, and erase again.`;
  const near = `That leaves ${records(nearMatches)} with the value inside a longer text, or in another case. Search for it to see them.`;
  return [stillNeeded > 0 && needed, nearMatches > 0 && near].filter(Boolean).join(" ");
}
