/** The fields that choose how an endpoint's requests are verified. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Source } from "../../client/core/generated/api.ts";
import { presets } from "../../client/core/generated/presets.ts";
import { type Option, Select, TextArea, TextField } from "../components/fields.tsx";
import { jsonOf, textOf } from "../state/form.ts";

type OptionName = (typeof presets)[keyof typeof presets]["options"][number];

const CUSTOM = "custom";
const SOURCES: Option[] = [
  ...Object.values(presets).map(({ name }): Option => [name, name]),
  [CUSTOM, "Another, which I describe"],
];
const OPTIONS: Record<OptionName, { label: string; placeholder?: string }> = {
  toleranceSeconds: { label: "Oldest signature, in seconds", placeholder: "The provider's usual" },
  userId: { label: "Your user id at the provider" },
  jwksUrl: { label: "Where its keys are published", placeholder: "The provider's usual" },
  verifyToken: { label: "Token that the provider must show" },
  headerPrefix: { label: "Prefix of its headers", placeholder: "x-hookdeck" },
  publicKeyEncoding: { label: "Form of the public key", placeholder: "raw-hex" },
  endpointId: { label: "The sender's id for this endpoint", placeholder: "Seldom needed" },
  webhookId: { label: "The provider's id for this webhook" },
  topicArn: { label: "Your topic's ARN", placeholder: "arn:aws:sns:us-east-1:123456789012:orders" },
  serviceAccount: { label: "The service account that pushes" },
  audience: { label: "The subscription's audience", placeholder: "This endpoint's URL" },
  subscriptionId: { label: "Your subscriptions' ids, with commas between them" },
  bundleId: { label: "Your app's bundle id", placeholder: "com.example.app" },
  clientId: { label: "Your client id at the provider" },
  environment: { label: "Production or sandbox", placeholder: "production" },
};

/** Advice from the API, with each option that it names called what these fields call it. */
export function withOptionLabels(advice: string): string {
  // A name with no capital is also an ordinary word.
  return Object.entries(OPTIONS)
    .filter(([name]) => /[A-Z]/.test(name))
    .reduce((text, [name, { label }]) => text.replaceAll(name, `“${label}”`), advice);
}

function presetNamed(source: string): (typeof presets)[keyof typeof presets] | undefined {
  return Object.values(presets).find(({ name }) => name === source);
}

function optionsOf(source: string): readonly OptionName[] {
  return presetNamed(source)?.options ?? [];
}

function isRequired(source: string, option: OptionName): boolean {
  const preset = presetNamed(source);
  return !!preset && "required" in preset && preset.required.some((name) => name === option);
}

/** With a `current` source, choosing none keeps that one and its options. */
export function SourceFields({ current }: { current: string | undefined }): JSX.Element {
  const [source, setSource] = useState("");
  return (
    <>
      <Select
        label="Provider"
        name="source"
        required={!current}
        options={[["", current ? `Unchanged (${current})` : "Choose one"], ...SOURCES]}
        hint={
          current && source && "This replaces its options too, and applies to the next request."
        }
        onChoice={setSource}
      />
      {optionsOf(source).map((name) => (
        <TextField key={name} name={name} required={isRequired(source, name)} {...OPTIONS[name]} />
      ))}
      {source === CUSTOM && (
        <TextArea
          label="Signing scheme"
          name="scheme"
          placeholder='{"scheme": "hmac", "algorithm": "sha256", "encoding": "hex", "signatureHeader": "x-signature", "signingString": "raw"}'
          required
          rows={5}
        />
      )}
    </>
  );
}

export function sourceOf(fields: FormData): Source | undefined {
  const preset = textOf(fields, "source");
  if (preset === CUSTOM) return jsonOf<Source>(fields, "scheme", "The signing scheme");
  if (!preset) return undefined;
  const options = optionsOf(preset).flatMap((name) => {
    const text = textOf(fields, name);
    const isNumber = name === "toleranceSeconds" && !Number.isNaN(Number(text));
    return text ? [[name, isNumber ? Number(text) : text]] : [];
  });
  return options.length > 0 ? { preset, ...Object.fromEntries(options) } : preset;
}
