import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../../e2e/support/index.mjs";

/** Starts an engine's server in a folder of its own, and waits until `isReady()` is truthy. */
export async function startServer(program, args, env, isReady) {
  const cwd = mkdtempSync(join(tmpdir(), "hookwait-engine-"));
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  const closed = once(child, "close");
  const died = closed.then(() => Promise.reject(new Error(`${program} stopped:\n${output}`)));
  await Promise.race([eventually(isReady), died]);
  return {
    pid: child.pid,
    async stop() {
      kill();
      await closed;
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
