/** `hookwait replay`: gives a stored event to subscribers again. */

import { replayDelivery } from "../../core/management.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { readDelivery } from "../lookup.ts";
import { print, printJson } from "../terminal.ts";

/** Replays a delivery, unless that would reach nobody or reach a subscriber twice. */
export const replay = command({
  positionals: ["<delivery>"],
  summary: "Send a stored event to subscribers again, as a new delivery",
  details: ["A replay never resumes a waiter."],
  options: {
    subscriber: { value: "ID", help: "Send to this one alone, whatever its filter" },
    ...API_OPTIONS,
  },
  async run(options, id) {
    const api = connect(options);
    const { replayTargets } = await readDelivery(api, id);
    if (!options.subscriber && !replayTargets.some(({ passesFilter }) => passesFilter)) {
      const ids = replayTargets.map((target) => target.id).join(", ");
      throw new UserFacingError(
        "No subscriber would take this event, so it was not replayed",
        ids
          ? `--subscriber sends it past the filter of one of: ${ids}`
          : "A replay goes only to subscribers.",
      );
    }
    const replayed = await replayDelivery(api, id, options.subscriber);
    if (options.json) printJson(replayed);
    else print(`Sending it to ${replayed.sentTo.join(", ")} as ${replayed.deliveryId}`);
  },
});
