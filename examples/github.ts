import type { CheckRunEvent } from "@octokit/webhooks-types";
import { webhooks } from "hookwait";

export const github = webhooks.endpoint.define({
  id: "github",
  source: webhooks.github<CheckRunEvent>(),
});
