/** An endpoint as code declares it. */

import type { OfEvent, Source, SourceConfig } from "./sources.ts";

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
