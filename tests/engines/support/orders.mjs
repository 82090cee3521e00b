/** Orders for scenarios to wait for, and what hookwait and the rig know of their waiters. */

import { eventually } from "../../e2e/support/index.mjs";
import { newOrder } from "./rig.mjs";

export const orderIds = (count) => Array.from({ length: count }, () => newOrder().orderId);
export const isCreateOf = (orderId) => (request) =>
  request.body?.match && request.text.includes(orderId);
export const isAttachOf = (id) => (request) => request.path.endsWith(`${id}/wait`);
export const isReadOf = (id) => (request) => request.path.endsWith(`${id}?peek=true`);
export const created = (rig, orderId) => eventually(async () => (await rig.waitersFor(orderId))[0]);
export const statusOf = async (rig, orderId) => (await created(rig, orderId)).status;

export const callbackOf = (rig, id, fits) =>
  eventually(async () => (await rig.api("GET", `/waiters/${id}`)).callbacks.find(fits));
export const accepted = ({ status }) => status === "accepted";

/** Resolves once a run has read the order's result, and not only peeked at it. */
export async function handedOver(rig, orderId) {
  const { id } = await created(rig, orderId);
  await eventually(() => rig.requests.some(({ path }) => path.endsWith(id)));
}

export function backendWaiter(rig, orderId, options) {
  const match = { "event.data.object.metadata.orderId": orderId };
  return rig.api("POST", "/endpoints/stripe/waiters", { match, ...options });
}
