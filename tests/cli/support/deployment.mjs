/** One Worker for the tests of the file that imports this. */
import { after } from "node:test";
import { sendStripe, startReceiver, startWorker } from "../../e2e/support/index.mjs";
import { newProject } from "./project.mjs";

export const SECRET = "whsec_commands";

export const pager = await startReceiver();
export const worker = await startWorker({ vars: { ALERT_URL: pager.url } });
after(() => Promise.all([worker.stop(), pager.close()]));

/** A project whose commands go to the shared Worker, and an endpoint there that is its alone. */
export async function setUp(t, source = "stripe") {
  const id = `e${crypto.randomUUID().slice(0, 8)}`;
  const { url } = (await worker.api("PUT", `/endpoints/${id}`, { source, secret: SECRET })).body;
  const env = {
    HOOKWAIT_URL: worker.url,
    HOOKWAIT_API_KEY: worker.apiKey,
    [`${id.toUpperCase()}_WEBHOOK_SECRET`]: SECRET,
  };
  return {
    ...newProject(t, { env }),
    id,
    deliver: async (event) => (await sendStripe(url, SECRET, event)).body.deliveryId,
    createWaiter: async (body) => (await worker.api("POST", `/endpoints/${id}/waiters`, body)).body,
  };
}
