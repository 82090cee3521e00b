/** `hookwait/vercel`: waiters in a Vercel Workflow. The engine's compiler transforms this file. */

import { createWebhook, getWorkflowMetadata, sleep } from "workflow";
import { invalid } from "../core/errors.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import type { Target } from "../core/wire.ts";
import { type Engine, onTimer } from "./engine.ts";
import type { Outcome } from "./outcome.ts";
import { pollingOf } from "./polling.ts";
import { type RunOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { type Call, outlastOutage, perform } from "./steps.ts";

/** Where callbacks go, if not to the URL that the engine gives the run's webhook. */
export interface VercelOptions extends RunOptions {
  /** The app's public origin, such as `https://shop.example.com`. */
  origin?: string | undefined;
  /** A relay whose listener forwards to the app. It comes before `origin`. */
  relay?: string | undefined;
}

/** The engine gives each execution its own copy of a module. */
const execution = {};

/** Gives a run its waiters. Call it in a `"use workflow"` function. */
export function webhooksFor(options: VercelOptions = {}): RunWebhooks {
  // A missing setting fails here. A run stays on its deployment, so no later try could find it.
  new WaiterApi();
  const polling = pollingOf(options);
  // The engine retries steps, never the run, so an attempt is the whole run.
  const run = ["vercel", getWorkflowMetadata().workflowRunId];
  return runWebhooks(execution, options, () => ({
    scopes: { run, attempt: run },
    step: (_name, call) =>
      outlastOutage(
        () => hookwait(call),
        (seconds) => sleep(seconds * 1_000),
      ),
    keyFor: (name) => [...run, name].join(" "),
    ...(polling ? onTimer(polling, (_name, ms) => sleep(ms)) : callbacks(options)),
  }));
}

/** Its arguments are recorded, so the API key is not among them. */
async function hookwait(call: Call): Promise<Outcome> {
  "use step";
  return perform({}, call);
}

/** Wakes the run by a request to its webhook. To read the request would take a step. */
function callbacks(options: VercelOptions): Pick<Engine, "sampleTarget" | "listen" | "sleep"> {
  const webhook = createWebhook();
  const target = targetOf(webhook.url, options);
  /** Kept until a sleep has ended by it, so that one which comes between two sleeps is not lost. */
  let request: PromiseLike<true> | undefined;
  return {
    sampleTarget: target,
    listen: () => target,
    async sleep(_name, ms) {
      request ??= webhook.then(() => true);
      const awaited = request;
      const isCalled = await Promise.race([awaited, sleep(ms)]);
      if (isCalled && awaited === request) request = undefined;
      return undefined;
    },
  };
}

function targetOf(url: string, { origin, relay }: VercelOptions): Target {
  const path = new URL(url).pathname;
  if (relay) return { relay, path };
  if (!origin) return { url };
  if (!URL.canParse(path, origin)) {
    throw invalid(`origin must look like https://shop.example.com, not "${origin}"`);
  }
  return { url: new URL(path, origin).href };
}
