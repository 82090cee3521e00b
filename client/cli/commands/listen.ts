/** `hookwait listen`: forwards a relay's callbacks, and shows each as it passes. */

import { forwardBase, forwarder, urlUnder } from "../../core/forward.ts";
import { stringify } from "../../core/json.ts";
import { answerCalls, type RelayAnswer, type RelayCall } from "../../core/relay.ts";
import { command, UsageError } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { postFromNode } from "../post.ts";
import { note, print } from "../terminal.ts";

/** Connects out to the deployment, and posts each callback that it is handed. */
export const listen = command({
  positionals: ["<relay>"],
  summary: "Forward a relay's callbacks to a server that only this machine can reach",
  details: [
    'Send callbacks to it with the target {"relay": "<relay>", "path": "/resume"}.',
    "They wait while nobody listens. With --json, one object a line, as each is answered.",
  ],
  options: {
    "forward-to": { value: "URL", help: "Where to post them, such as http://localhost:3000" },
    ...API_OPTIONS,
  },
  async run(options, relay) {
    const base = baseOf(options["forward-to"]);
    const api = connect(options);
    const arrivals = new WeakMap<RelayCall, Arrival>();
    await answerCalls(api, relay, forwarder(base, postFromNode), {
      signal: interruption(),
      onConnect: () => note(`Listening to ${relay}, and forwarding to ${base.href}. Ctrl-C stops.`),
      onDisconnect: ({ message }) => note(`${message}. Still trying.`),
      onCall(call) {
        const arrival = arrivalOf(call);
        arrivals.set(call, arrival);
        if (!options.json) print(arrivalLine(arrival));
      },
      onAnswer(call, answer) {
        const passage = passageOf(arrivals.get(call) as Arrival, urlUnder(base, call.path), answer);
        print(options.json ? stringify(passage) : answerLine(passage));
      },
    });
  },
});

function baseOf(given: string | undefined): URL {
  if (!given) throw new UsageError("Give --forward-to, such as http://localhost:3000");
  try {
    return forwardBase("--forward-to", given);
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

/** The first signal lets the calls in hand finish. A second ends the process as usual. */
function interruption(): AbortSignal {
  const stopping = new AbortController();
  const signals = ["SIGINT", "SIGTERM"];
  const stop = (): void => {
    for (const signal of signals) process.off(signal, stop);
    stopping.abort();
  };
  for (const signal of signals) process.on(signal, stop);
  return stopping.signal;
}

/** What is shown of a call. Its other headers and its event may be secret. */
interface Arrival {
  at: Date;
  id: string | undefined;
  type: string | undefined;
  /** The waiters that it is about, or its subscriber. */
  for: string[];
}

interface Passage extends Arrival {
  url: string | undefined;
  status: number | undefined;
  error: string | undefined;
  ms: number;
}

function arrivalOf({ headers, body }: RelayCall): Arrival {
  const { type, waiterId, waiters = [{ waiterId }], subscriberId } = callbackIn(body);
  const ids = [subscriberId, ...waiters.map((waiter) => waiter.waiterId)];
  const id = headers["webhook-id"];
  return { at: new Date(), id, type, for: ids.filter((each) => each !== undefined) };
}

interface Named {
  type?: string;
  waiterId?: string | undefined;
  waiters?: Named[];
  subscriberId?: string;
}

/** Temporal's and Inngest's requests hold the callback inside them. */
function callbackIn(body: Uint8Array): Named {
  try {
    const sent = JSON.parse(new TextDecoder().decode(body));
    const encoded = sent.input?.payloads?.[0]?.data;
    return encoded ? callbackIn(Buffer.from(encoded, "base64")) : (sent.data ?? sent);
  } catch {
    // One that cannot be described is still forwarded.
    return {};
  }
}

function passageOf(arrival: Arrival, url: URL | undefined, answer: RelayAnswer): Passage {
  return {
    ...arrival,
    // A query can be a credential.
    url: url && url.origin + url.pathname,
    status: "status" in answer ? answer.status : undefined,
    error: "error" in answer ? (reasonOf(answer.cause) ?? answer.error) : undefined,
    ms: Date.now() - arrival.at.getTime(),
  };
}

function reasonOf(thrown: unknown): string | undefined {
  const error = thrown as NodeJS.ErrnoException | undefined;
  return error?.code ?? error?.message;
}

function arrivalLine({ at, id, type = "callback", for: ids }: Arrival): string {
  const subject = ids.length > 1 ? `${ids.length} waiters` : ids[0];
  return [at.toISOString(), "-->", type, subject, `[${id}]`].filter(Boolean).join("  ");
}

function answerLine({ id, url = "nowhere", status, error, ms }: Passage): string {
  const now = new Date().toISOString();
  return [now, "<--", status ?? error, `POST ${url}`, `${ms} ms`, `[${id}]`].join("  ");
}
