/** The server's side of a relay, as a listener's backlog grows, and as one callback's event does. */

import { createClient } from "../../../../client/index.ts";
import { sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { Growth, LINEAR, SCALES, serverCpu } from "./growth.mjs";
import { endedWaiters, largeResult } from "./scenes.mjs";

const CALLBACKS = sized(20, 2);
const BYTES = Math.min(8_000, sized(8_000, 500));

export async function relays() {
  const hookwait = await startHookwait();
  const webhooks = createClient({ baseURL: hookwait.url, accessToken: hookwait.apiKey });
  const growth = new Growth(serverCpu(hookwait));
  let made = 0;

  /** `owe(fields)` ends waiters that have those fields, and gives their ids. */
  const backlog = (owe) => async () => {
    // A new one, to which no earlier listener can still seem to be connected.
    const relay = `relay-${++made}`;
    const left = new Set(await owe({ resume: { relay } }));
    return () => {
      const stop = new AbortController();
      function onCallback({ waiters }) {
        left.delete(waiters[0].waiterId);
        if (left.size === 0) setImmediate(() => stop.abort());
      }
      return webhooks.listen(relay, { onCallback, signal: stop.signal });
    };
  };

  for (const scale of SCALES) {
    const [count, bytes] = [scale * CALLBACKS, scale * BYTES];
    const many = backlog(async (fields) => (await endedWaiters(hookwait, count, fields)).ids);
    const large = backlog(async (fields) => [(await largeResult(hookwait, bytes, fields)).id]);
    await growth.time("Relaying a backlog", [count, "callbacks"], LINEAR, many);
    await growth.time("Relaying one large callback", [bytes / 1000, "KB"], LINEAR, large);
  }
  return growth.results();
}
