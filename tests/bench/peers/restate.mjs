/**
 * A Restate workflow, named by its order, that waits on an awakeable. A durable promise would need
 * a second invocation to resolve it, at about twice the cost.
 */

import { once } from "node:events";
import { createServer } from "node:http2";
import * as restate from "@restatedev/restate-sdk";
import { post, serve, tellReceiver } from "./app.mjs";

const { ADMIN, INGRESS } = process.env;

/** By order. It stands for the id that a user would have Stripe carry in the payment's metadata. */
const awakeables = new Map();

const checkout = restate.workflow({
  name: "checkout",
  handlers: {
    async run(ctx) {
      const { id, promise } = ctx.awakeable();
      awakeables.get(ctx.key).resolve(id);
      const event = await promise.orTimeout({ days: 1 });
      await ctx.run("tell", () => tellReceiver(ctx.key, event));
    },
  },
});

const service = createServer(restate.createEndpointHandler({ services: [checkout] }));
await once(service.listen(0, "127.0.0.1"), "listening");
const uri = `http://127.0.0.1:${service.address().port}`;
await post(`http://${ADMIN}/deployments`, JSON.stringify({ uri }));

await serve({
  async start(order) {
    awakeables.set(order, Promise.withResolvers());
    await post(`http://${INGRESS}/checkout/${order}/run/send`, "null");
    await awakeables.get(order).promise;
  },
  async wake(order, event) {
    const id = await awakeables.get(order).promise;
    await post(`http://${INGRESS}/restate/awakeables/${id}/resolve`, JSON.stringify(event));
  },
});
