/** What a test can do to its server besides calling the API: move the clock, and run Workflows. */

import type { Webhooks } from "../core/client.ts";
import { milliseconds } from "../core/duration.ts";
import { invalid } from "../core/errors.ts";
import { pause } from "../core/pause.ts";
import { COMMAND_PATH, type Command } from "./worker/commands.ts";

const LONGEST_ADVANCE = "365d";
const ASK_EVERY_MS = 25;

/** How long to wait, in real time, before throwing. */
export interface Patience {
  /** Default: `"30s"`. */
  within?: string | undefined;
}

/** An instance's status, as Cloudflare Workflows gives it. */
export interface RunStatus {
  status: string;
  output?: unknown;
  error?: { name: string; message: string };
}

/** An instance of a Cloudflare Workflow that a test has started. */
export interface WorkflowRun {
  id: string;
  status(): Promise<RunStatus>;
  /** What the run returns, once it has. If it fails, this throws its error. */
  output(options?: Patience): Promise<unknown>;
}

/** The members of a test's server that no deployment has. */
export interface Controls {
  /** Moves hookwait's clock on by a duration such as `"1d"`, doing all that falls due on the way. */
  advanceClock(duration: string): Promise<void>;
  /** The time on hookwait's clock. */
  now(): Date;
  /** Waits until a live waiter holds this text, such as an order id, and gives its id. */
  untilWaitingFor(text: string, options?: Patience): Promise<string>;
  /** Starts an instance of the Cloudflare Workflow that hookwait's config binds under this name. */
  startWorkflow(binding: string, options?: { id?: string; params?: unknown }): Promise<WorkflowRun>;
}

/** The controls of the server at `url`, whose client is `webhooks`. */
export function controlsOf(url: string, apiKey: string, webhooks: Webhooks): Controls {
  let skippedMs = 0;
  let lastAdvance: Promise<unknown> = Promise.resolve();

  async function ask<T>(command: Command): Promise<T> {
    const headers = { authorization: `Bearer ${apiKey}` };
    const body = JSON.stringify(command);
    const response = await fetch(url + COMMAND_PATH, { method: "POST", headers, body });
    if (!response.ok) throw new Error(await response.text());
    return response.json() as Promise<T>;
  }

  return {
    async advanceClock(duration) {
      const ms = milliseconds("advanceClock's argument", duration);
      if (ms > milliseconds("", LONGEST_ADVANCE)) {
        throw invalid(`advanceClock moves the clock by at most ${LONGEST_ADVANCE} at a time`);
      }
      // One at a time, so that calls which overlap add up.
      const advance = lastAdvance.then(() => ask({ op: "advance", ms }));
      lastAdvance = advance.catch(() => {});
      await advance;
      skippedMs += ms;
    },
    now: () => new Date(Date.now() + skippedMs),
    untilWaitingFor: (text, patience) =>
      until(`No live waiter holds "${text}"`, patience, async () => {
        for await (const { type, status, id } of webhooks.records.search(text)) {
          if (type === "waiter" && status === "waiting") return id;
        }
      }),
    async startWorkflow(binding, options) {
      const id = await ask<string>({ op: "create", binding, ...options });
      const status = (): Promise<RunStatus> => ask({ op: "status", binding, id });
      return { id, status, output: (patience) => outputOf(id, status, patience) };
    },
  };
}

async function outputOf(
  id: string,
  status: () => Promise<RunStatus>,
  patience: Patience | undefined,
): Promise<unknown> {
  const ended = await until(`The run ${id} has not ended`, patience, async () => {
    const found = await status();
    return ["complete", "errored", "terminated"].includes(found.status) ? found : undefined;
  });
  if (ended.status === "complete") return ended.output;
  throw Object.assign(new Error(`The run ${id} was ${ended.status}`), ended.error);
}

async function until<T>(
  complaint: string,
  { within = "30s" }: Patience = {},
  find: () => Promise<T | undefined>,
): Promise<T> {
  const deadline = performance.now() + milliseconds("within", within);
  for (;;) {
    const found = await find();
    if (found !== undefined) return found;
    if (performance.now() >= deadline) {
      throw new Error(`${complaint} after ${within}. The server's logs() may say why.`);
    }
    await pause(ASK_EVERY_MS);
  }
}
