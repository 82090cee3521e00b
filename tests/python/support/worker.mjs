// Runs the built Worker for pytest. The argument is its vars, as JSON. It prints how to reach it,
// obeys each line of "kill" or "restart" and prints again, and stops when its input ends.

import { createInterface } from "node:readline";
import { startWorker } from "../../e2e/support/worker.mjs";

const worker = await startWorker({ vars: JSON.parse(process.argv[2]) });
const report = () => console.log(JSON.stringify({ HOOKWAIT_URL: worker.url, ...worker.vars }));

report();
for await (const command of createInterface(process.stdin)) {
  await worker[command]();
  report();
}
await worker.stop();
