import { webhooks } from "hookwait";
import Replicate, { type Prediction } from "replicate";

export const replicate = webhooks.endpoint.define({
  id: "replicate",
  source: webhooks.replicate<Prediction>(),
});

/** Starts a job, which reports its progress and its end to `webhook`. */
export async function draw(prompt: string, webhook: string): Promise<void> {
  await new Replicate({ baseUrl: process.env.REPLICATE_MOCK_URL }).predictions.create({
    model: "black-forest-labs/flux-schnell",
    input: { prompt },
    webhook,
    webhook_events_filter: ["start", "logs", "completed"],
  });
}
