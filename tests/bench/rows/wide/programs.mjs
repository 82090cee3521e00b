import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs a program that finds `hookwait` in its environment. It gives `{stdout, stderr}`. */
export function runAgainst(hookwait, program, args, more) {
  const env = {
    ...process.env,
    HOOKWAIT_URL: hookwait.url,
    HOOKWAIT_API_KEY: hookwait.apiKey,
    ...more,
  };
  return promisify(execFile)(program, args, { env, maxBuffer: Infinity, timeout: 120_000 });
}
