import { DBOS } from "@dbos-inc/dbos-sdk";
import { webhooksFor } from "hookwait/dbos";
import { checkout } from "../../../examples/dbos/checkout.ts";
import { serveCalls } from "./app-server.mjs";
import { runScenario } from "./scenarios.mjs";

const connect = (options) => webhooksFor({ relay: "shop", ...options });

/** By workflow: how often this process has begun its code. */
const executions = new Map();
/** The workflows whose code has returned or thrown. */
const ended = new Set();

async function scenario(input) {
  executions.set(DBOS.workflowID, (executions.get(DBOS.workflowID) ?? 0) + 1);
  // Only there does a step of the run's own overlap another branch's wait.
  const steps = input.scenario === "uneven" ? connect() : DBOS;
  return runScenario(connect, input, {
    step: (name, value) => steps.runStep(async () => value, { name }),
    nap: () => DBOS.sleep(1),
  }).finally(() => ended.add(input.runId));
}

/** Breaks DBOS's rule with a step of its own, and leaves its wait behind. */
async function stepBeside({ waiterId }) {
  const paid = connect().waiter.wait(waiterId).unwrap();
  await DBOS.runStep(async () => {}, { name: "charge" });
  return paid;
}

/** Breaks it with a branch that goes on whenever `go` comes. */
function callBeside({ waiterId }) {
  const { waiter } = connect();
  return Promise.all([DBOS.recv("go").then(() => waiter.cancel(waiterId)), waiter.wait(waiterId)]);
}

/** Its first look asks for a sleep, and its second ends every wait before that can begin. */
async function neverAsleep({ waiterIds: [first, second] }) {
  const { waiter } = connect();
  const cancelBoth = async () => {
    for (const id of [second, first]) await waiter.cancel(id);
    await waiter.wait(second);
  };
  await Promise.all([waiter.wait(first), cancelBoth()]);
  for (const name of ["a", "b"]) await DBOS.runStep(async () => {}, { name });
}

async function misused() {
  const { waiter, runStep } = connect();
  const attempts = [
    async () => webhooksFor({}),
    () => DBOS.runStep(async () => connect(), { name: "connect" }),
    () => runStep(() => waiter.create("stripe"), { name: "create" }),
  ];
  const messages = [];
  for (const attempt of attempts) messages.push(await attempt().catch(({ message }) => message));
  return messages;
}

const workflows = { checkout };
for (const each of [scenario, stepBeside, callBeside, neverAsleep, misused]) {
  workflows[each.name] = DBOS.registerWorkflow(each);
}
await import("../../../examples/dbos/launch.ts");

const outcome = (id) => DBOS.getResult(id, { pollingIntervalMs: 100 });

await serveCalls({
  async start(name, input) {
    const start = DBOS.startWorkflow(workflows[name], { workflowID: input.runId });
    return (await start(input)).workflowID;
  },
  outcome,
  dbos: (method, ...args) => DBOS[method](...args),
  resume: (id) => DBOS.resumeWorkflow(id).then(() => {}),
  hasEnded: (id) => ended.has(id),
  executions: (id) => executions.get(id),
  /** Runs a finished workflow's code again, on a copy of all its steps. */
  async rerun(id) {
    const steps = await DBOS.listWorkflowSteps(id);
    const { workflowID } = await DBOS.forkWorkflow(id, steps.at(-1).functionID + 1);
    const output = await outcome(workflowID);
    return { output, added: (await DBOS.listWorkflowSteps(workflowID)).length - steps.length };
  },
});
