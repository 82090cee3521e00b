import { execFile } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

const HERE = import.meta.dirname;
const ROOT = join(HERE, "../../..");

/**
 * Lays out a user's project, with hookwait's built client among its packages, and compiles it with
 * the engine's own command. It is inside this folder so that it finds `workflow`. Gives its path.
 */
export async function buildProject(env) {
  const cwd = join(HERE, "project");
  rmSync(cwd, { recursive: true, force: true });
  const copy = (from, to) => cpSync(join(ROOT, from), join(cwd, to), { recursive: true });
  for (const path of ["package.json", "dist/index.js", "dist/core", "dist/engines"]) {
    copy(path, `node_modules/hookwait/${path}`);
  }
  for (const name of ["vercel/checkout.ts", "payments.ts", "stripe.ts"]) {
    copy(`examples/${name}`, `examples/${name}`);
  }
  for (const name of ["package.json", "server.mjs", "workflows.mjs"]) {
    copy(`tests/engines/vercel/${name}`, name);
  }
  for (const name of ["app-server.mjs", "scenarios.mjs"])
    copy(`tests/engines/support/${name}`, name);

  const program = join(HERE, "node_modules/workflow/bin/run.js");
  const options = { cwd, env: { ...process.env, ...env } };
  await promisify(execFile)(process.execPath, [program, "build"], options);
  return cwd;
}
