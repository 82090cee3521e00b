import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Api } from "../../../client/core/api.ts";
import { pages } from "../../../client/core/management.ts";
import { eventually, sendStripe, startReceiver } from "../../e2e/support/index.mjs";
import { tunnel } from "../../e2e/support/proxy.mjs";

export const STRIPE_SECRET = "whsec_engines";

/**
 * What surrounds a run under test: a stand-in for Stripe's API, and a proxy in front of hookwait
 * through which a test can delay or lose one run's requests. `hookwait` is `{url, apiKey}`, and
 * may be filled in before `connect`.
 */
export async function startRig(hookwait) {
  const interceptors = [];
  const answered = [];
  const forward = async ({ method, path, headers: { authorization }, text }) => {
    const init = { method, headers: { authorization }, body: text || undefined };
    const response = await fetch(hookwait.url + path, init);
    const headers = { "content-type": "application/json" };
    answered.push(path);
    return { status: response.status, headers, body: await response.text() };
  };
  const proxy = await startReceiver((request) => {
    const interceptor = interceptors.find(({ fits, times }) => times > 0 && fits(request));
    if (interceptor) interceptor.times--;
    const pass = () => forward(request).catch(() => 502);
    return interceptor ? interceptor.handle(pass, request) : pass();
  });
  proxy.server.on("upgrade", (request, socket) => tunnel(request, socket, hookwait.url));
  const stripeApi = await startReceiver(() => ({ body: '{"id":"pi_1"}' }));
  const bystander = await startReceiver();
  let ingestUrl;

  async function api(method, path, body) {
    const answer = await forward({
      method,
      path: `/api/v1/webhooks${path}`,
      headers: { authorization: `Bearer ${hookwait.apiKey}` },
      text: JSON.stringify(body),
    });
    if (answer.status !== 200) throw new Error(`${method} ${path}: ${answer.body}`);
    return JSON.parse(answer.body);
  }

  let listing = Promise.resolve();
  let nextListing;

  /** Many tests poll at once, so all that ask during one listing share the next. */
  function allWaiters() {
    nextListing ??= listing.then(() => {
      const direct = new Api({ baseURL: hookwait.url, accessToken: hookwait.apiKey });
      const list = Array.fromAsync(
        pages(direct, "/endpoints/stripe/waiters", { "page[size]": 100 }),
      );
      [listing, nextListing] = [list.catch(() => {}).then(() => sleep(100)), undefined];
      return list;
    });
    return nextListing;
  }

  async function waitersFor(orderId) {
    const all = (await allWaiters()).flat();
    return all.filter(({ match }) => Object.values(match ?? {}).includes(orderId));
  }

  return {
    api,
    waitersFor,
    /** The environment of the code under test. */
    env: {
      HOOKWAIT_URL: proxy.url,
      HOOKWAIT_API_KEY: hookwait.apiKey,
      STRIPE_SECRET_KEY: "sk_test_engines",
      STRIPE_MOCK_PORT: new URL(stripeApi.url).port,
    },
    async connect() {
      const endpoint = { source: "stripe", secret: STRIPE_SECRET };
      await api("PUT", "/endpoints/approvals", { source: "approval" });
      ingestUrl = (await api("PUT", "/endpoints/stripe", endpoint)).url;
    },
    /** `handle(pass, request)` answers the next `times` requests that fit; `pass()` asks hookwait. */
    intercept: (fits, handle, times = 1) => interceptors.push({ fits, handle, times }),
    requests: proxy.requests,
    /** Accepts any callback. */
    bystanderUrl: bystander.url,
    charges: (orderId) => stripeApi.requests.filter(({ text }) => text.includes(orderId)),
    /** The order's waiter, once a run has attached `targets` targets to it. */
    suspended: (orderId, targets = 1) =>
      eventually(async () => {
        const attached = ({ id }) => answered.filter((path) => path.endsWith(`${id}/wait`));
        return (await waitersFor(orderId)).find((waiter) => attached(waiter).length >= targets);
      }),
    /** Whether a run has attached a target to the waiter, or a script has begun to poll it. */
    isAwaited: (id) =>
      answered.some((path) => path.endsWith(`${id}/wait`)) ||
      proxy.requests.some(({ path }) => path.includes(id) && path.includes("wait=")),
    /** Sends the order's `payment_intent.succeeded`, and gives the delivery's id. */
    async pay(orderId, members = "", url = ingestUrl) {
      const intent = `{${members}"id":"pi_${orderId}","metadata":{"orderId":"${orderId}"}}`;
      const event = `{"id":"evt_${randomUUID()}","type":"payment_intent.succeeded","data":{"object":${intent}}}`;
      const { status, text, body } = await sendStripe(url, STRIPE_SECRET, event);
      if (status !== 200) throw new Error(`Ingest answered ${status}: ${text}`);
      return body.deliveryId;
    },
    close: () => Promise.all([proxy.close(), stripeApi.close(), bystander.close()]),
  };
}

export function newOrder(payWithin = "1h") {
  return {
    orderId: `ord_${randomUUID()}`,
    customerId: "cus_1",
    paymentMethodId: "pm_1",
    payWithin,
  };
}
