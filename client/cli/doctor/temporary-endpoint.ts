/** The doctor's own endpoint: its name, and how it is removed with all that it holds. */

import { randomBytes } from "node:crypto";
import { WebhookEndpointNotFoundError } from "../../core/errors.ts";
import { readOverview } from "../../core/management.ts";
import type { Page } from "../../core/wire.ts";
import type { Requests } from "./requests.ts";

const PREFIX = "hookwait-doctor-";
const NAME = new RegExp(`^${PREFIX}(\\d{13})-[0-9a-f]{8}$`);
/** A younger endpoint may belong to a doctor that is running elsewhere. */
const ABANDONED_AFTER_MS = 3_600_000;

/** A name that nothing else has, and that says when it was made. */
export function temporaryName(): string {
  return `${PREFIX}${Date.now()}-${randomBytes(4).toString("hex")}`;
}

/** The endpoints of earlier runs that were killed, or could not reach the Worker at the end. */
export async function abandonedEndpoints(api: Requests): Promise<string[]> {
  const { data } = await readOverview(api, { "filter[name]": PREFIX });
  const isAbandoned = (name: string): boolean =>
    Number(NAME.exec(name)?.[1]) < Date.now() - ABANDONED_AFTER_MS;
  return data.map(({ endpoint }) => endpoint.declaredId).filter(isAbandoned);
}

/** Removes the endpoint if it exists. A deletion alone would keep its records, and owe callbacks. */
export async function removeEndpoint(api: Requests, name: string): Promise<void> {
  const query = { "filter[endpoint]": name };
  const pathsIn = async (list: string): Promise<string[]> => {
    const { data } = await api.request<Page<{ id: string }>>("GET", list, { query });
    return data.map(({ id }) => `${list}/${id}`);
  };
  try {
    const [waiters, deliveries] = await Promise.all([pathsIn("/waiters"), pathsIn("/deliveries")]);
    for (const path of waiters) await api.request("POST", `${path}/cancel`);
    await api.request("POST", "/callbacks/cancel", { query });
    for (const path of [...waiters, ...deliveries]) await api.request("DELETE", path);
    await api.request("DELETE", `/endpoints/${name}`);
  } catch (error) {
    if (!(error instanceof WebhookEndpointNotFoundError)) throw error;
  }
}
