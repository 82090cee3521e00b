/** One AI job, which reports to a URL of its own. */

import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { webhooksFor } from "hookwait/workflows";
import { draw, replicate } from "../replicate.ts";

interface Params {
  prompt: string;
}

export class SingleImage extends WorkflowEntrypoint<unknown, Params> {
  async run(instance: WorkflowEvent<Params>, step: WorkflowStep): Promise<string[]> {
    const { waiter } = webhooksFor(instance, step, { orchestrator: "image" });

    const job = await waiter.create(replicate, { timeout: "1h", idempotencyKey: "image" });
    await step.do("draw", () => draw(instance.payload.prompt, job.url));

    const { event } = await waiter.wait(job).unwrap();
    return event.status === "succeeded" ? event.output : [];
  }
}
