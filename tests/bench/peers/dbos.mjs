/** A DBOS workflow, named by its order, that waits for a message. */

import { DBOS } from "@dbos-inc/dbos-sdk";
import { serve, tellReceiver } from "./app.mjs";

const TOPIC = "paid";
const DAY_SECONDS = 86_400;

const checkout = DBOS.registerWorkflow(async function checkout(order) {
  const event = await DBOS.recv(TOPIC, DAY_SECONDS);
  await DBOS.runStep(() => tellReceiver(order, event), { name: "tell", retriesAllowed: true });
});

DBOS.setConfig({ name: "shop", systemDatabaseUrl: process.env.DATABASE_URL, logLevel: "warn" });
await DBOS.launch();
await serve({
  start: (order) => DBOS.startWorkflow(checkout, { workflowID: order })(order),
  wake: (order, event) => DBOS.send(order, event, TOPIC, event.id),
});
