import { webhooksFor } from "hookwait/vercel";
import { sleep } from "workflow";
import { runScenario } from "./scenarios.mjs";

export async function scenario(input) {
  "use workflow";
  const connect = (options) => webhooksFor(options);
  return runScenario(connect, input, { step: (_name, value) => echo(value), nap: () => sleep(1) });
}

async function echo(value) {
  "use step";
  return value;
}
