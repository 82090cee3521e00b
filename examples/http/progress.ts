/** Shows a job of ../workflows/image-batch.ts as it goes, while the run sleeps. */

import { webhooks } from "hookwait";
import type { Prediction } from "replicate";

/**
 * Answers with a line of JSON for each report, as it comes. A page that loses its connection asks
 * again with `?after=` and the last `n` that it got. Check first that the job is the caller's.
 */
export function progressRoute(request: Request, waiterId: string): Response {
  const after = Number(new URL(request.url).searchParams.get("after"));
  const reports = webhooks.waiter.events<Prediction>(waiterId, { after, signal: request.signal });

  async function* lines(): AsyncGenerator<Uint8Array> {
    for await (const { n, event } of reports) {
      const line = JSON.stringify({ n, status: event.status, logs: event.logs });
      yield new TextEncoder().encode(`${line}\n`);
    }
  }
  const headers = { "content-type": "application/x-ndjson" };
  return new Response(ReadableStream.from(lines()), { headers });
}
