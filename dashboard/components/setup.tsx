/** An endpoint's URL, its set-up steps and its signing secret. */

import type { JSX } from "preact";
import { lacksSecret } from "../../client/core/management.ts";
import type { Endpoint, SecretChange } from "../../client/core/wire.ts";
import { ask, type Prompt } from "../state/feedback.ts";
import { apiPath } from "../state/queries.ts";
import { request } from "../state/session.ts";
import { Card } from "./layout.tsx";
import { Badge, Copyable, Status, Time } from "./values.tsx";

export function EndpointStatus({ of: endpoint }: { of: Endpoint }): JSX.Element {
  if (endpoint.status === "inactive") return <Badge tone="quiet">Disabled</Badge>;
  if (lacksSecret(endpoint)) return <Badge tone="warn">Needs a secret</Badge>;
  return <Status value={endpoint.status} />;
}

export function Setup({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const steps = endpoint.setupPrompt.split("\n").filter(Boolean);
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
      {text.includes(url) && <Copyable text={url} what="URL" />}
    </li>
  );
}

function Secret({ endpoint }: { endpoint: Endpoint }): JSX.Element {
  const { secretSet, secretOffered, secretProvisioning, previousSecretExpiresAt } = endpoint;
  return (
    <footer>
      <p>
        {secretSet
          ? "The signing secret is set."
          : "No signing secret is set, so every request is refused."}
        {previousSecretExpiresAt && (
          <>
            {" "}
            The previous one expires <Time at={previousSecretExpiresAt} />.
          </>
        )}
      </p>
      <div class="actions">
        {secretOffered && (
          <button type="button" class="primary" onClick={() => ask(confirmOffered(endpoint))}>
            Confirm offered secret
          </button>
        )}
        {secretProvisioning !== "provider" && (
          <button type="button" onClick={() => ask(generateSecret(endpoint))}>
            Generate secret
          </button>
        )}
        <button type="button" onClick={() => ask(setSecret(endpoint))}>
          {secretSet ? "Replace secret" : "Set secret"}
        </button>
      </div>
    </footer>
  );
}

function Overlap(): JSX.Element {
  return (
    <label>
      Keep accepting the current secret
      <select name="overlap">
        <option value="86400">For 24 hours</option>
        <option value="604800">For 7 days</option>
        <option value="0">No, revoke it now</option>
      </select>
    </label>
  );
}

function overlapOf(fields: FormData): { previousSecretTtlSeconds: number } {
  return { previousSecretTtlSeconds: Number(fields.get("overlap")) };
}

function setSecret({ id, secretSet }: Endpoint): Prompt {
  return {
    title: secretSet ? "Replace the signing secret" : "Set the signing secret",
    body: (
      <>
        <label>
          Secret or public key
          {/* A text area, because a PEM key has lines. */}
          <textarea
            name="secret"
            required
            rows={3}
            spellcheck={false}
            autocomplete="off"
            autocapitalize="off"
          />
        </label>
        {secretSet && <Overlap />}
      </>
    ),
    action: {
      label: "Save secret",
      async run(fields) {
        const body = { secret: fields.get("secret"), ...overlapOf(fields) };
        await request("PUT", apiPath("endpoints", id, "/secret"), { body });
        return "Secret saved.";
      },
    },
  };
}

function generateSecret({ id, secretSet }: Endpoint): Prompt {
  return {
    title: "Generate a signing secret?",
    body: (
      <>
        <p>It is shown once, for you to give to the provider.</p>
        {secretSet && <Overlap />}
      </>
    ),
    action: {
      label: "Generate",
      async run(fields) {
        const path = apiPath("endpoints", id, "/rotate-secret");
        return reveal(await request("POST", path, { body: overlapOf(fields) }));
      },
    },
  };
}

function confirmOffered({ id }: Endpoint): Prompt {
  return {
    title: "Use the offered secret?",
    body: (
      <p>
        Anyone who knows this endpoint's URL can offer a secret. Confirm only if you have just asked
        the provider to send one.
      </p>
    ),
    action: {
      label: "Use it",
      run: async () => reveal(await request("POST", apiPath("endpoints", id, "/confirm-secret"))),
    },
  };
}

function reveal({ secret = "" }: SecretChange): Prompt {
  return {
    title: "Copy the secret now",
    body: (
      <>
        <p>Paste it into the provider's settings. It cannot be shown again.</p>
        <Copyable text={secret} what="secret" />
      </>
    ),
  };
}
