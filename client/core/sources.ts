/** The source helpers: `webhooks.stripe<Stripe.Event>()` and the rest. */

import type {
  CustomSourceConfig,
  CustomSourceOptions,
  PublicKeyEncoding,
} from "./custom-source.ts";

export type SourceConfig = string | { preset: string } | CustomSourceConfig;

declare const eventType: unique symbol;

/** How an endpoint's deliveries are verified, and the type of their events. */
export interface Source<TEvent = unknown> {
  config: SourceConfig;
  readonly [eventType]?: TEvent;
}

/** Enough to work with where Stripe's own types are not installed. */
interface StripeEvent {
  id: string;
  object: "event";
  type: string;
  created: number;
  data: { object: Record<string, unknown>; previous_attributes?: Record<string, unknown> };
  [field: string]: unknown;
}

type NoOptions = Record<string, never>;
type Timed = { toleranceSeconds?: number };
type Standard = Timed & { endpointId?: string };
type PublicKey = { publicKeyEncoding?: PublicKeyEncoding };
/** The same keys sign every fal account's webhooks, so the user id is what makes one yours. */
type FalOptions = Timed & { userId: string; jwksUrl?: string };

type Helper<TOptions, TDefault> = <TEvent = TDefault>(options?: TOptions) => Source<TEvent>;

function preset<TOptions = NoOptions, TDefault = unknown>(
  name: string,
): Helper<TOptions, TDefault> {
  return (options) => ({ config: options ? { ...options, preset: name } : name });
}

function custom<TEvent = unknown>(
  config: CustomSourceConfig,
  options?: CustomSourceOptions,
): Source<TEvent> {
  return { config: { ...config, ...options } };
}

export const sources = {
  custom,
  adyen: preset("adyen"),
  airtable: preset("airtable"),
  assemblyai: preset("assemblyai"),
  attio: preset("attio"),
  autumn: preset<Timed>("autumn"),
  brex: preset<Timed>("brex"),
  buildkite: preset<Timed>("buildkite"),
  calCom: preset("cal-com"),
  calendly: preset<Timed>("calendly"),
  circleci: preset("circleci"),
  clerk: preset<Timed>("clerk"),
  composio: preset<Timed>("composio"),
  deepgram: preset("deepgram"),
  discord: preset<Timed & PublicKey>("discord"),
  discordInteractions: preset<Timed & PublicKey>("discord-interactions"),
  docusign: preset("docusign"),
  dropboxSign: preset<Timed>("dropbox-sign"),
  elevenlabs: preset<Timed>("elevenlabs"),
  fal: <TEvent = unknown>(options: FalOptions): Source<TEvent> =>
    preset<FalOptions>("fal")(options),
  firecrawl: preset("firecrawl"),
  github: preset<NoOptions, Record<string, unknown>>("github"),
  gitlab: preset<Timed>("gitlab"),
  gocardless: preset("gocardless"),
  granola: preset<Timed>("granola"),
  hookdeck: preset<{ headerPrefix?: string }>("hookdeck"),
  hubspot: preset<Timed>("hubspot"),
  infisical: preset<Timed>("infisical"),
  intercom: preset("intercom"),
  jira: preset("jira"),
  langfuse: preset<Timed>("langfuse"),
  lemonSqueezy: preset("lemon-squeezy"),
  linear: preset<Timed>("linear"),
  loops: preset<Timed>("loops"),
  mailgun: preset<Timed>("mailgun"),
  metronome: preset<Timed>("metronome"),
  mux: preset<Timed>("mux"),
  netlify: preset("netlify"),
  notion: preset("notion"),
  openai: preset<Timed>("openai"),
  paddle: preset<Timed>("paddle"),
  pagerduty: preset("pagerduty"),
  paystack: preset<Timed>("paystack"),
  plain: preset<Timed>("plain"),
  planetscale: preset("planetscale"),
  razorpay: preset("razorpay"),
  recallai: preset<Timed>("recall-ai"),
  replicate: preset<Timed>("replicate"),
  resend: preset<Timed>("resend"),
  retell: preset<Timed>("retell"),
  sendgrid: preset<Timed>("sendgrid"),
  sentry: preset("sentry"),
  shopify: preset("shopify"),
  slack: preset<Timed>("slack"),
  square: preset("square"),
  standardWebhooks: preset<Standard>("standard-webhooks"),
  stripe: preset<Timed, StripeEvent>("stripe"),
  supabase: preset("supabase"),
  svix: preset<Standard>("svix"),
  tailscale: preset<Timed>("tailscale"),
  telegram: preset("telegram"),
  twilio: preset("twilio"),
  twitch: preset<Timed>("twitch"),
  typeform: preset("typeform"),
  unsigned: preset("unsigned"),
  vapi: preset("vapi"),
  vercel: preset("vercel"),
  whatsapp: preset<{ verifyToken?: string }>("whatsapp"),
  woocommerce: preset("woocommerce"),
  workos: preset<Timed>("workos"),
  xero: preset("xero"),
  zendesk: preset<Timed>("zendesk"),
  zoom: preset<Timed>("zoom"),
};
