/** `hookwait send`: a test event, and what came of it. */

import { buffer } from "node:stream/consumers";
import type { Api } from "../../core/api.ts";
import { sendThrough } from "../../core/test-event.ts";
import type { Delivery } from "../../core/wire.ts";
import { readBytes } from "../../local/files.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command, UsageError } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { SECRET_OPTIONS, secretFromEnvironment } from "../endpoint-secret.ts";
import { readDelivery, readEndpoint, readWaiter } from "../lookup.ts";
import { print, printJson } from "../terminal.ts";

/** Delivers an event, signed as the endpoint's provider would sign it. */
export const send = command({
  positionals: ["<endpoint>", "[event-file]"],
  summary: "Send a test event, signed as the provider would sign it",
  details: [
    "The event is the file, or standard input if the file is -, or --data.",
    "It is a real delivery: it resumes the runs that it matches.",
  ],
  options: {
    data: { value: "TEXT", help: "The event itself" },
    header: { value: "'NAME: VALUE'", multiple: true, help: "A header to add. May be repeated" },
    query: { value: "'NAME=VALUE&...'", help: "A query to add to the URL" },
    waiter: { value: "ID", help: "Send to this waiter's own URL" },
    ...SECRET_OPTIONS,
    ...API_OPTIONS,
  },
  async run(options, name, file?: string) {
    const headers = Object.fromEntries((options.header ?? []).map(parseHeader));
    const event = await eventText(file, options.data);
    const api = connect(options);
    const { id, declaredId, needsSecret } = await readEndpoint(api, name);
    const secret = needsSecret ? secretFromEnvironment(declaredId, options) : undefined;
    const url = options.waiter && (await ownUrl(api, options.waiter));

    const how = { secret, headers, query: options.query, url };
    const { status, deliveryId } = await sendThrough(api, id, event, how);
    const delivery = deliveryId ? await readDelivery(api, deliveryId) : null;
    if (options.json) printJson({ status, deliveryId: deliveryId ?? null, delivery });
    else print(delivery ? outcome(delivery) : `Accepted with status ${status}`);
  },
});

function parseHeader(text: string): [string, string] {
  const [, name, value] = /^([\w-]+):(.*)$/.exec(text) ?? [];
  if (name === undefined || value === undefined) {
    throw new UsageError(`--header takes 'Name: value', not "${text}"`);
  }
  return [name, value.trim()];
}

async function eventText(file: string | undefined, data: string | undefined): Promise<string> {
  if (file === undefined && data !== undefined) return data;
  if (file === undefined || data !== undefined)
    throw new UsageError("Give either a file or --data");
  const bytes = file === "-" ? await buffer(process.stdin) : readBytes(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserFacingError("The event is not UTF-8 text. Save it as UTF-8");
  }
}

async function ownUrl(api: Api, waiterId: string): Promise<string> {
  const { url } = await readWaiter(api, waiterId);
  if (url) return url;
  throw new UserFacingError(
    `${waiterId} has a match, and so no URL of its own`,
    "Leave out --waiter.",
  );
}

function outcome({ id, copies, status, targets, event }: Delivery): string[] {
  if (copies > 1)
    return [`Dropped as a duplicate of ${id}. Give the event a new id to send it again.`];
  const matched = targets.find(({ waiters }) => waiters)?.waiters?.matched ?? 0;
  return [
    `Accepted as ${id}. It matched ${matched} waiter${matched === 1 ? "" : "s"}.`,
    ...(typeof event === "string"
      ? ["The body is neither JSON nor a form, so it was kept as text."]
      : []),
    ...(status === "unmatched" ? ["`hookwait explain <waiter>` says why one did not match."] : []),
  ];
}
