/** The source helpers: `webhooks.stripe<Stripe.Event>()` and the rest. */

import type {
  CustomSourceConfig,
  CustomSourceOptions,
  PublicKeyEncoding,
  ReceptionOptions,
} from "./custom-source.ts";
import { presets } from "./generated/presets.ts";
import type { Decision } from "./wire.ts";

export type SourceConfig = string | ({ preset: string } & ReceptionOptions) | CustomSourceConfig;

/**
 * Carries the type of a thing's events, and is never set. A unique symbol would differ between two
 * copies of the client, and the type would be lost on the way from one to the other.
 */
export interface OfEvent<TEvent> {
  readonly "~event"?: TEvent;
}

/** How an endpoint's deliveries are verified, and the type of their events. */
export interface Source<TEvent = unknown> extends OfEvent<TEvent> {
  config: SourceConfig;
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

/** The event types that a helper has when it is given none. */
interface DefaultEvents {
  approval: Decision;
  github: Record<string, unknown>;
  stripe: StripeEvent;
}

/** Every option that some preset takes. */
interface PresetOptions {
  toleranceSeconds?: number;
  verifyToken?: string;
  headerPrefix?: string;
  publicKeyEncoding?: PublicKeyEncoding;
  endpointId?: string;
  /** The same keys sign every fal account's webhooks, so the user id is what makes one yours. */
  userId?: string;
  jwksUrl?: string;
  /** The id that PayPal gave the webhook. */
  webhookId?: string;
  /** The SNS topic, or several with commas between them. */
  topicArn?: string;
  /** The address that the Pub/Sub subscription pushes as, or several with commas between them. */
  serviceAccount?: string;
  /** The Pub/Sub subscription's audience, if it is not the URL that is pushed to. */
  audience?: string;
  /** The Wise subscription, or several with commas between them. */
  subscriptionId?: string;
  /** The App Store app, or several with commas between them. */
  bundleId?: string;
  /** Your Plaid client id. */
  clientId?: string;
  environment?: "production" | "sandbox";
}

type Presets = typeof presets;

type Options<TNames extends keyof PresetOptions> = Pick<PresetOptions, TNames> & ReceptionOptions;

/** The options that name the user's account, where a provider's keys sign for all its customers. */
type Pins<TPreset> = TPreset extends {
  required: readonly (infer TName extends keyof PresetOptions)[];
}
  ? Required<Pick<PresetOptions, TName>>
  : unknown;

/** The options can be left out unless one of them is required. */
type Helper<TOptions, TDefault> =
  Record<never, never> extends TOptions
    ? <TEvent = TDefault>(options?: TOptions) => Source<TEvent>
    : <TEvent = TDefault>(options: TOptions) => Source<TEvent>;

type Helpers = {
  -readonly [TName in keyof Presets]: Helper<
    Options<Presets[TName]["options"][number]> & Pins<Presets[TName]>,
    TName extends keyof DefaultEvents ? DefaultEvents[TName] : unknown
  >;
};

function helper(preset: string): (options?: object) => Source {
  return (options) => ({ config: options ? { ...options, preset } : preset });
}

function custom<TEvent = unknown>(
  config: CustomSourceConfig,
  options?: CustomSourceOptions,
): Source<TEvent> {
  return { config: { ...config, ...options } };
}

const helpers = Object.fromEntries(
  Object.entries(presets).map(([key, { name }]) => [key, helper(name)]),
) as Helpers;

export const sources: Helpers & { custom: typeof custom } = { custom, ...helpers };
