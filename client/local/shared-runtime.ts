/**
 * Several Workers in one runtime, as under `wrangler dev -c a -c b`. That serves only the first and
 * can give only the first its settings, so the parts are put together here with a port for each.
 */

import { createTestHarness, unstable_DevEnv as DevEnv } from "wrangler";

type Runtime = DevEnv["runtimes"][number];
type DevEvent = Parameters<DevEnv["dispatch"]>[0];
type RuntimeClass = new (bus: Pick<DevEnv, "dispatch">, workers: number) => Runtime;

/** A dev server for each of `count` Workers. The first reports the runtime's errors. */
export async function devServers(count: number): Promise<[DevEnv, ...DevEnv[]]> {
  if (count === 1) return [new DevEnv()];
  const SharedRuntime = await sharedRuntimeClass();
  const runtime = new SharedRuntime({ dispatch: (event) => passOn(event, servers) }, count);
  const server = (): DevEnv => new DevEnv({ runtimeFactories: [() => runtime] });
  const servers: [DevEnv, ...DevEnv[]] = [server(), ...Array.from({ length: count - 1 }, server)];
  return servers;
}

/** Each server holds its requests during a reload, and afterwards routes them to its own Worker. */
function passOn(event: DevEvent, servers: [DevEnv, ...DevEnv[]]): void {
  if (event.type !== "reloadStart" && event.type !== "reloadComplete") {
    servers[0].dispatch(event);
    return;
  }
  for (const server of servers) {
    const config = server.config.latestConfig;
    if (!config) continue;
    if (event.type === "reloadStart") {
      server.dispatch({ ...event, config });
    } else {
      const headers = { ...event.proxyData.headers };
      // The primary is reached by default, which is also the only way to its static assets.
      if (!config.dev.multiworkerPrimary) headers["MF-Route-Override"] = config.name;
      const proxyData = { ...event.proxyData, headers, userWorkerInnerUrlOverrides: {} };
      server.dispatch({ ...event, config, proxyData });
    }
  }
}

/**
 * wrangler does not export this class. Its test harness uses it, but keeps no storage and watches
 * no files. So a harness is stopped as it makes its first dev server, before it has read or started
 * anything. package.json pins wrangler's minor version for the sake of this file.
 */
async function sharedRuntimeClass(): Promise<RuntimeClass> {
  let found: RuntimeClass | undefined;
  DevEnv.prototype.on = function (this: DevEnv): never {
    found = this.runtimes[0]?.constructor as RuntimeClass;
    throw new Error("Stopped");
  };
  const workers = [{ configPath: "unread" }, { configPath: "unread" }];
  await createTestHarness({ workers })
    .listen()
    .catch(() => {});
  Reflect.deleteProperty(DevEnv.prototype, "on");
  if (!found) throw new Error("This version of wrangler cannot run your Worker beside hookwait");
  return found;
}
