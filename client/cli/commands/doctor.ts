/** `hookwait doctor`: whether a deployment works, from a provider's event to a run's callback. */

import { UserFacingError } from "../../local/user-facing-error.ts";
import { command, wholeNumber } from "../command.ts";
import { API_OPTIONS, connectionOf } from "../connect.ts";
import { DEFAULT_WAIT_SECONDS, examine, failures } from "../doctor/examine.ts";
import { printJson } from "../terminal.ts";

/** Runs the checks, and fails if any does. */
export const doctor = command({
  summary: "Check a deployment from end to end, and say how to mend what fails",
  details: [
    "It sends an event through a temporary endpoint, which it then removes.",
    "Each entry of ORCHESTRATORS is called once, for a run that does not exist.",
  ],
  options: {
    wait: {
      value: "SECONDS",
      help: `How long to wait for a callback or an alarm. Default: ${DEFAULT_WAIT_SECONDS}`,
    },
    ...API_OPTIONS,
  },
  async run(options) {
    const waitSeconds = wholeNumber("wait", options.wait ?? `${DEFAULT_WAIT_SECONDS}`, 1, 500);
    const connection = connectionOf(options);
    const findings = await examine({
      connection,
      callbackSecret: process.env.HOOKWAIT_CALLBACK_SECRET,
      waitSeconds,
      ...(options.json && { onFinding: () => {} }),
    });
    if (options.json) printJson(findings);
    const failed = failures(findings);
    if (failed.length > 0) throw new UserFacingError(`These checks failed: ${failed.join(", ")}`);
  },
});
