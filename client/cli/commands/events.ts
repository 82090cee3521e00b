/** `hookwait events`. */

import { segment } from "../../core/api.ts";
import type { StreamEvent, StreamPage } from "../../core/generated/api.ts";
import { stringify } from "../../core/json.ts";
import { pause } from "../../core/pause.ts";
import { command, wholeNumber } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { note, print } from "../terminal.ts";

const MOST_EVENTS = 1_000;
const LONG_POLL = "20s";
/** A server that holds too many polls answers at once. */
const EMPTY_PAUSE_MS = 500;

/** Prints a stream's events in order, a line each. */
export const events = command({
  positionals: ["<waiter>"],
  summary: "Print a stream's events",
  details: ["With --json, each line is one event as the API gives it."],
  options: {
    after: { value: "N", help: "Start after the event with this number" },
    follow: { help: "Go on printing until the stream ends" },
    ...API_OPTIONS,
  },
  async run(options, id) {
    let after = wholeNumber("after", options.after ?? "0", 0, MOST_EVENTS);
    const api = connect(options);
    const wait = options.follow ? LONG_POLL : undefined;
    for (;;) {
      // Only the run's own read may count as handing the events over.
      const query = { after, wait, peek: "true" };
      const page = await api.request<StreamPage>("GET", `/waiters/${segment(id)}/events`, {
        query,
      });
      print(page.data.map((event) => (options.json ? stringify(event) : line(event))));
      after = page.data.at(-1)?.n ?? after;
      const goesOn = page.hasMore || (options.follow && page.status === "waiting");
      if (!goesOn) return note(`Status: ${page.status}`);
      if (page.data.length === 0) await pause(EMPTY_PAUSE_MS);
    }
  },
});

function line({ n, deliveryId, event, eventErased }: StreamEvent): string {
  return `${n}  ${deliveryId}  ${eventErased ? "(erased)" : stringify(event)}`;
}
