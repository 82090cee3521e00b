/** An endpoint's URL, its set-up steps and its signing secret. */

import type { JSX } from "preact";
import type { Endpoint } from "../../client/core/wire.ts";
import { ActionButton } from "../components/dialog.tsx";
import { Card } from "../components/layout.tsx";
import { SecretUrl, Time } from "../components/values.tsx";
import { confirmOffered, generateSecret, setSecret } from "../dialogs/secret.tsx";

/** The step that is written for a terminal, and what to do here in its place. */
const STORE_BY_API = /^Store it: PUT .*$/m;
const STORE_HERE = "Store it here, as this endpoint's signing secret.";

export function Setup({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const steps = endpoint.setupPrompt.replace(STORE_BY_API, STORE_HERE).split("\n").filter(Boolean);
  return (
    <Card title="Set-up">
      <ol class="steps">
        {steps.map((step) => (
          <Step key={step} text={step} url={endpoint.url} />
        ))}
      </ol>
      {endpoint.needsSecret && <Secret endpoint={endpoint} />}
    </Card>
  );
}

function Step({ text, url }: { text: string; url: string }): JSX.Element {
  const parts = text.replace(url, "").split("`");
  return (
    <li>
      {parts.map((part, index) => (index % 2 === 1 ? <code key={part}>{part}</code> : part))}
      {text.includes(url) && <SecretUrl url={url} />}
    </li>
  );
}

function Secret({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const { secretSet, secretOffered, secretProvisioning, previousSecretExpiresAt } = endpoint;
  const { previousSecrets } = endpoint;
  return (
    <footer>
      <p>
        {secretSet
          ? "The signing secret is set."
          : "No signing secret is set, so every request is refused."}
        {previousSecretExpiresAt && (
          <>
            {" "}
            {previousSecrets > 1
              ? `The last of ${previousSecrets} earlier secrets`
              : "The previous one"}{" "}
            expires <Time at={previousSecretExpiresAt} />.
          </>
        )}
      </p>
      <div class="actions">
        {secretOffered && (
          <ActionButton class="primary" opens={() => confirmOffered(endpoint)}>
            Confirm offered secret
          </ActionButton>
        )}
        {secretProvisioning !== "provider" && (
          <ActionButton opens={() => generateSecret(endpoint)}>Generate secret</ActionButton>
        )}
        <ActionButton opens={() => setSecret(endpoint)}>
          {secretSet ? "Replace secret" : "Set secret"}
        </ActionButton>
      </div>
    </footer>
  );
}
