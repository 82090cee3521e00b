import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { setUpPostgres } from "../../../scripts/setup.ts";
import { freePort } from "../../e2e/support/index.mjs";

const NOBODY = 65_534;

/**
 * Starts an empty PostgreSQL on a free port of 127.0.0.1, from PATH or else conda-forge. It gives
 * `url(database)`, `pid` and `stop()`, which also removes the data. `settings` are those of
 * postgresql.conf, such as `{ fsync: "off" }`. Without them, commits are as durable as in production.
 */
export async function startPostgres(settings = {}) {
  setUpPostgres();
  const cwd = mkdtempSync(join(tmpdir(), "hookwait-postgres-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(cwd, NOBODY, NOBODY);
  const initdb = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"];
  await promisify(execFile)("initdb", [...initdb, "--no-sync", "data"], { cwd, ...user });

  const port = await freePort();
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", ...settings };
  const flags = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const server = spawn("postgres", ["-D", "data", ...flags], { cwd, ...user });
  // Unlike SIGKILL, this ends its child processes and frees its shared memory.
  const quit = () => server.kill("SIGQUIT");
  process.on("exit", quit);
  const closed = once(server, "close");
  await new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4_000);
      if (log.includes("ready to accept connections")) resolve();
    });
    closed.then(() => reject(new Error(`PostgreSQL stopped:\n${log}`)), reject);
  });

  return {
    pid: server.pid,
    url: (database = "postgres") => `postgresql://postgres@127.0.0.1:${port}/${database}`,
    async stop() {
      quit();
      await closed;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
