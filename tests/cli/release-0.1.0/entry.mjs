/**
 * Either release's build, inside workerd, on a clock that lets stored waiters outlive the years. Under
 * 0.1.0 it stands at the var `CLOCK.stoppedAt`, and under the new release it runs on from there,
 * `CLOCK.behindMs` behind the real one. HTTPS fetches go to the loopback server at `STAND_IN`.
 */

import { env } from "cloudflare:workers";
import * as build from "index.js";

export { default, RegistryObject } from "index.js";

const { stoppedAt, behindMs } = env.CLOCK;
const [realNow, realFetch] = [Date.now, fetch];
Date.now = () => stoppedAt ?? realNow() - behindMs;

globalThis.fetch = (input, init) => {
  const request = new Request(input, init);
  return realFetch(`${env.STAND_IN}/${request.url}`, request);
};

/** The runtime keeps alarms in real time, so those that 0.1.0 left are the ones that ring. */
function withRealAlarms(Inner) {
  return new Proxy(Inner, {
    construct(_, [state, ...rest]) {
      const { storage } = state;
      const [setAlarm, getAlarm] = [storage.setAlarm.bind(storage), storage.getAlarm.bind(storage)];
      const lag = () => realNow() - Date.now();
      storage.setAlarm = (at) => setAlarm(Number(at) + lag());
      storage.getAlarm = () => getAlarm().then((at) => at && at - lag());
      return new Inner(state, ...rest);
    },
  });
}

export const EndpointObject = withRealAlarms(build.EndpointObject);
export const SenderObject = withRealAlarms(build.SenderObject);
