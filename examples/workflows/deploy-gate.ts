/** Deploys a commit once its checks have passed, at whatever attempt, and a person has agreed. */

import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { webhooksFor } from "hookwait/workflows";
import { deploy, sendMail } from "../app.ts";
import { approvals } from "../approvals.ts";
import { github } from "../github.ts";

const CHECKS = ["lint", "test", "build"];

interface Params {
  repository: string;
  sha: string;
  /** Email addresses. */
  author: string;
  approver: string;
}

interface Verdict {
  isDeployed: boolean;
  /** The runs of the checks that passed. */
  runs: string[];
  comment?: string;
}

export class DeployGate extends WorkflowEntrypoint<unknown, Params> {
  async run(instance: WorkflowEvent<Params>, step: WorkflowStep): Promise<Verdict> {
    const { waiter } = webhooksFor(instance, step, { orchestrator: "gate" });
    const { repository, sha, author, approver } = instance.payload;

    /** Gives the URL of the check's run that passed. A day with no result fails the gate. */
    async function passed(name: string, after?: string): Promise<string> {
      const check = await waiter.create(github, {
        match: {
          "event.action": "completed",
          "event.repository.full_name": repository,
          "event.check_run.head_sha": sha,
          "event.check_run.name": name,
        },
        // The push started the checks, so begin with the newest result that is here already.
        // After a failure, take only what followed it.
        ...(after ? { after } : { lookback: "1h", pick: "latest" }),
        timeout: "1d",
      });
      const { event, deliveryId } = await waiter.wait(check).unwrap();
      const { conclusion, html_url: url } = event.check_run;
      if (conclusion === "success") return url;

      await step.do(`report ${deliveryId}`, () => sendMail(author, `Run ${name} again: ${url}`));
      return passed(name, deliveryId);
    }
    const runs = await Promise.all(CHECKS.map((name) => passed(name)));

    const approval = await waiter.create(approvals, {
      approval: {
        title: `Deploy ${sha.slice(0, 7)} of ${repository}?`,
        description: ["These checks have passed:", ...runs].join("\n"),
        choices: ["approve", "reject"],
        comment: true,
      },
      timeout: "2d",
    });
    await step.do("ask", () => sendMail(approver, `A deploy needs your answer: ${approval.url}`));

    const { event } = await waiter.wait(approval).unwrap();
    const isDeployed = event.choice === "approve";
    if (isDeployed) await step.do("deploy", () => deploy(repository, sha));
    return { isDeployed, runs, comment: event.comment };
  }
}
