import type { JSX } from "preact";
import { lacksSecret } from "../../client/core/management.ts";
import type { Endpoint } from "../../client/core/wire.ts";
import { Badge, Status } from "./values.tsx";

/** Green only for an endpoint that takes what it is sent. */
export function EndpointStatus({ of: endpoint }: { of: Endpoint }): JSX.Element {
  if (endpoint.status === "inactive") return <Badge tone="quiet">Disabled</Badge>;
  if (lacksSecret(endpoint)) return <Badge tone="warn">Needs a secret</Badge>;
  if (endpoint.refusingSince) return <Badge tone="bad">Refusing</Badge>;
  return <Status value={endpoint.status} />;
}
