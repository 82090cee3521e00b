/** Many AI jobs, each on its own URL, and one wake when all have ended. */

import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { webhooksFor } from "hookwait/workflows";
import { saveBatch } from "../app.ts";
import { draw, replicate } from "../replicate.ts";

interface Params {
  prompts: string[];
}

type Image = { urls: string[] } | { error: string };

export class ImageBatch extends WorkflowEntrypoint<unknown, Params> {
  async run(instance: WorkflowEvent<Params>, step: WorkflowStep): Promise<Image[]> {
    const { waiter } = webhooksFor(instance, step, { orchestrator: "images" });

    const jobs = await Promise.all(
      instance.payload.prompts.map(async (prompt, index) => {
        // With no `match` it has its own URL, and with `until` it keeps every report on the way.
        const job = await waiter.create(replicate, {
          until: "event.status in ['succeeded', 'failed', 'canceled', 'aborted']",
          timeout: "1h",
          idempotencyKey: `image-${index}`,
        });
        await step.do(`draw ${index}`, () => draw(prompt, job.url));
        return job;
      }),
    );

    // ../http/progress.ts reads the reports. Reading them here would wake the run for each one.
    const waiterIds = jobs.map(({ id }) => id);
    await step.do("save", () => saveBatch(instance.instanceId, waiterIds));

    // `all` would throw at the first timeout, and cancel the other waiters.
    const results = await waiter.allSettled(jobs);
    return results.map((result) => {
      if (!result.ok) return { error: result.error.name };
      const { status, output, error } = result.output.event;
      return status === "succeeded" ? { urls: output } : { error: String(error ?? status) };
    });
  }
}
