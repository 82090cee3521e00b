import { createRequire } from "node:module";
import { freePort } from "../../e2e/support/index.mjs";
import { startServer } from "./process.mjs";

/** Starts an empty Restate. It gives the `admin` and `ingress` addresses, `pid` and `stop()`. */
export async function startRestate(settings = {}) {
  const binary = createRequire(import.meta.url).resolve(
    `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`,
  );
  const [node, admin, ingress] = (await Promise.all([freePort(), freePort(), freePort()])).map(
    (port) => `127.0.0.1:${port}`,
  );
  const env = {
    RESTATE_DISABLE_TELEMETRY: "true",
    RESTATE_LISTEN_MODE: "tcp",
    RESTATE_BIND_ADDRESS: node,
    RESTATE_ADVERTISED_ADDRESS: `http://${node}`,
    RESTATE_ADMIN__BIND_ADDRESS: admin,
    RESTATE_INGRESS__BIND_ADDRESS: ingress,
    ...settings,
  };
  const isReady = async () => (await fetch(`http://${ingress}/restate/health`)).ok;
  return { admin, ingress, ...(await startServer(binary, [], env, isReady)) };
}
