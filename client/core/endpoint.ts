/** An endpoint as code declares it. */

import type { OfEvent, Source, SourceConfig } from "./sources.ts";
import type { LocationHint, Partitioning } from "./wire.ts";

type HttpTarget = (
  | { url: string }
  | { orchestrator: string }
  | { relay: string; path?: string }
) & { omitEvent?: boolean };

/** What an endpoint may set besides its source. */
export interface EndpointSettings {
  /** Handed back with every event, as `output.endpoint.metadata`. */
  metadata?: Record<string, unknown>;
  tenantId?: string;
  externalRef?: string;
  /** Overrides how long a repeat of a delivery is dropped. `"0s"` keeps every one. */
  dedupeWindow?: string;
  /** Spreads it over `count` objects. Every `match` must have the `by` path. Fixed at creation. */
  partition?: Partitioning;
  /** The region to keep it in. Fixed at creation. */
  locationHint?: LocationHint;
  /** The target of waiters that are created without one. */
  resume?: HttpTarget;
  /** Each gets every delivery that passes its filter. */
  subscribers?: ({ id: string; filter?: string } & HttpTarget)[];
}

/** The argument of `endpoint.define`. */
export interface EndpointOptions<TEvent> extends EndpointSettings {
  id: string;
  source: Source<TEvent>;
  /** For readers of the code. It is not sent. */
  description?: string;
}

/** A declared endpoint, which carries its event type to `waiter.create`. */
export interface WebhookEndpoint<TEvent = unknown> extends OfEvent<TEvent> {
  id: string;
  /** The body of the `PUT` that creates it. */
  config: EndpointSettings & { source: SourceConfig };
}

/** Names an endpoint and its event type. It does no I/O, so workflow code can import the result. */
export function define<TEvent>(options: EndpointOptions<TEvent>): WebhookEndpoint<TEvent> {
  const { id, source, description: _description, ...settings } = options;
  return { id, config: { ...settings, source: source.config } };
}
