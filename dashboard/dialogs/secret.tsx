/** Setting, generating and confirming an endpoint's signing secret. */

import type { JSX } from "preact";
import type { Endpoint, SecretChange } from "../../client/core/wire.ts";
import { type Option, Select, TextArea } from "../components/fields.tsx";
import { formatDate, plural } from "../format.ts";
import type { Prompt } from "../state/feedback.ts";
import { apiPath } from "../state/queries.ts";
import { request } from "../state/session.ts";
import { reveal } from "./reveal.tsx";

/** The API lets this many earlier secrets verify beside the current one. */
const MOST_PREVIOUS = 4;
const AT_ONCE: Option = ["0", "No, stop at once"];
const OVERLAPS: Option[] = [
  ["86400", "For 24 hours"],
  ["604800", "For 7 days"],
];

/** `isHandover` is for a secret that the provider has yet to be given. */
function Overlap({ of, isHandover }: { of: Endpoint; isHandover?: boolean }): JSX.Element | null {
  if (!of.secretSet) return null;
  const earlier = plural(of.previousSecrets, "earlier secret");
  const isFull = of.previousSecrets >= MOST_PREVIOUS;
  const offered = isHandover ? [...OVERLAPS, AT_ONCE] : [AT_ONCE, ...OVERLAPS];
  return (
    <Select
      label="Keep accepting the current secret"
      name="previousSecretTtlSeconds"
      options={isFull ? [AT_ONCE] : offered}
      hint={
        <>
          {isFull ? "No more can be kept." : "Keep it only while the provider still signs with it."}
          {of.previousSecrets > 0 && ` Stopping at once also ends ${earlier}.`}
        </>
      }
    />
  );
}

function overlapOf(fields: FormData): { previousSecretTtlSeconds: number } {
  return { previousSecretTtlSeconds: Number(fields.get("previousSecretTtlSeconds")) };
}

export function setSecret(endpoint: Endpoint): Prompt {
  const { id, secretSet } = endpoint;
  return {
    title: secretSet ? "Replace the signing secret" : "Set the signing secret",
    body: (
      <>
        {/* A text area, because a PEM key has lines. */}
        <TextArea
          label="Secret or public key"
          name="secret"
          hint="Paste the value alone, from the provider's page for this webhook."
          required
          rows={3}
        />
        <Overlap of={endpoint} />
      </>
    ),
    action: {
      label: "Save secret",
      async run(fields) {
        const body = { secret: fields.get("secret"), ...overlapOf(fields) };
        const path = apiPath("endpoints", id, "/secret");
        const until = (await request<SecretChange>("PUT", path, { body })).previousSecretExpiresAt;
        if (until) return `Secret saved. The previous one works until ${formatDate(until)}.`;
        return secretSet ? "Secret saved. No earlier one works any more." : "Secret saved.";
      },
    },
  };
}

export function generateSecret(endpoint: Endpoint): Prompt {
  return {
    title: "Generate a signing secret?",
    body: (
      <>
        <p>It is shown once, for you to give to the provider.</p>
        <Overlap of={endpoint} isHandover />
      </>
    ),
    action: {
      label: "Generate",
      run: (fields) => obtain(endpoint, "/rotate-secret", overlapOf(fields)),
    },
  };
}

export function confirmOffered(endpoint: Endpoint): Prompt {
  return {
    title: "Use the offered secret?",
    body: (
      <p>
        Anyone who knows this endpoint's URL can offer a secret. Confirm only if you have just asked
        the provider to send one.
      </p>
    ),
    action: { label: "Use it", run: () => obtain(endpoint, "/confirm-secret") },
  };
}

async function obtain({ id }: Endpoint, action: string, body?: object): Promise<Prompt> {
  const path = apiPath("endpoints", id, action);
  const { secret = "" } = await request<SecretChange>("POST", path, { body });
  return reveal("secret", secret, "Paste it into the provider's settings.");
}
