import { sign } from "node:crypto";
import { symmetric as retell } from "retell-sdk/lib/webhook_auth";
import { hex, keyPair, sha256, standardSecret, textSecret } from "../signing.mjs";
import {
  basic,
  dotted,
  inMs,
  inSeconds,
  mac,
  stamped,
  standard,
  standardStyle,
  stripeStyle,
  token,
  v1,
} from "../styles.mjs";

export function signAsFal({ key, body, id, seconds }, user = "user-1") {
  const signed = Buffer.from([id, user, seconds, sha256(body)].join("\n"));
  return {
    "x-fal-webhook-request-id": id,
    "x-fal-webhook-user-id": user,
    "x-fal-webhook-timestamp": seconds,
    "x-fal-webhook-signature": sign(null, signed, key).toString("hex"),
  };
}

export const ai = {
  anthropic: standard,
  apify: token((key) => ({ "x-my-own-name": key })),
  assemblyai: token((key) => ({ "x-my-own-name": key })),
  baseten: mac("x-baseten-signature", `v1=${hex("old", "")},v1=`),
  bland: mac("x-webhook-signature"),
  browserbase: standard,
  composio: standardStyle("webhook", v1, textSecret),
  cursor: mac("x-webhook-signature", "sha256="),
  deepgram: basic,
  elevenlabs: stripeStyle("elevenlabs-signature", "v0"),
  extend: stamped(
    "x-extend-request-signature",
    "x-extend-request-timestamp",
    inSeconds,
    (key, time, body) => hex(key, `v0:${time}:${body}`),
  ),
  fal: { timed: true, sign: signAsFal, credentials: () => keyPair(() => undefined) },
  firecrawl: mac("x-firecrawl-signature", "sha256="),
  gemini: standard,
  heygen: { ...mac("signature"), credentials: standardSecret },
  "hugging-face": { ...token((key) => ({ "x-webhook-secret": key })), repeatsAreNew: true },
  langfuse: { ...stripeStyle("x-langfuse-signature"), credentials: () => textSecret("lf-whsec_") },
  openai: standard,
  replicate: standard,
  retell: {
    timed: true,
    sign: async ({ key, body, ms }) => ({ "x-retell-signature": await retell.sign(body, key, ms) }),
  },
  vapi: stamped("x-signature", "x-timestamp", inMs, dotted),
};
