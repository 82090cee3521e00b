/** Gives each customer an endpoint, and a key that reaches no other customer's. */

import { webhooks } from "hookwait";

/** The tenant gives `url` to Stripe. The tenant's runs use `key`, which is shown only this once. */
export async function addTenant(
  tenantId: string,
  secret: string,
): Promise<{ url: string; key: string }> {
  const stripe = webhooks.endpoint.define({
    id: `stripe-${tenantId}`,
    source: webhooks.stripe(),
    tenantId,
  });
  const { url } = await webhooks.endpoint.apply(stripe, { secret });
  const { key } = await webhooks.keys.create({ name: `tenant-${tenantId}`, role: "run", tenantId });
  return { url, key };
}
