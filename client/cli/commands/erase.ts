/** `hookwait erase`: one record, or all that hold a value. It only says what would go, until --yes. */

import { type Api, segment } from "../../core/api.ts";
import {
  type ErasurePreview,
  type ErasureRequest,
  eraseAll,
  eraseDelivery,
  previewErasure,
} from "../../core/records.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command, UsageError, type Values } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { readWaiter } from "../lookup.ts";
import { counted, note, print, printJson } from "../terminal.ts";

const OPTIONS = {
  value: {
    value: "TEXT",
    help: "Every record that has this whole value, or this email in any case",
  },
  filter: { value: "FILTER", help: "Deliveries that pass it, and waiters whose match does" },
  endpoint: { value: "ID", help: "With --value or --filter: only this endpoint's" },
  tenant: { value: "ID", help: "With --value or --filter: only this tenant's" },
  "cancel-callbacks": { help: "With a delivery: cancel the pending callbacks that carry it" },
  yes: { help: "Erase. Without it, only say what would go" },
  ...API_OPTIONS,
} as const;
const CONFIRM = "Nothing was erased. Add --yes to erase for good.";

type Options = Values<typeof OPTIONS>;

/** Erases a person's data before retention would. */
export const erase = command({
  positionals: ["[delivery|waiter]"],
  summary: "Erase a record, or all that hold a value",
  options: OPTIONS,
  async run(options, id?: string) {
    const { value, filter, endpoint, tenant: tenantId } = options;
    if ([id, value, filter].filter((given) => given !== undefined).length !== 1) {
      throw new UsageError("Give one of a delivery, a waiter, --value or --filter");
    }
    if (id && (endpoint || tenantId)) {
      throw new UsageError("--endpoint and --tenant go with --value or --filter");
    }
    if (options["cancel-callbacks"] && !id?.startsWith("whd_")) {
      throw new UsageError("--cancel-callbacks goes with a delivery");
    }
    if (id?.startsWith("whd_")) return oneDelivery(connect(options), id, options);
    if (id?.startsWith("waitpoint_")) return oneWaiter(connect(options), id, options);
    if (id) throw new UsageError(`"${id}" is no delivery or waiter. Did you mean --value?`);
    const selector = filter ? { filter } : { value: value ?? "" };
    const request = { ...selector, endpoint, tenantId, dryRun: !options.yes };
    return many(connect(options), request, options);
  },
});

async function many(api: Api, request: ErasureRequest, { json, yes }: Options): Promise<void> {
  const totals = await eraseAll(api, request, ({ erased }) =>
    note(`${counted(erased, "record")} so far`),
  );
  if (json) printJson(totals);
  else print(`${yes ? "Erased" : "Would erase"} ${counted(totals.erased, "record")}`);
  if (totals.nearMatches > 0) {
    note([
      `That leaves ${counted(totals.nearMatches, "record")} with the value inside a longer text, or in another case.`,
      "`hookwait search` lists them. Erase any that should go by its id, or by its whole text.",
    ]);
  }
  const needed = `${counted(totals.stillNeeded, "record")} must stay, for a live waiter or a pending callback`;
  const wayOn = "Cancel those, or wait for them to end, and then erase again.";
  if (!yes) note([...(totals.stillNeeded > 0 ? [needed] : []), CONFIRM]);
  else if (totals.stillNeeded > 0) throw new UserFacingError(needed, wayOn);
}

async function oneDelivery(api: Api, id: string, options: Options): Promise<void> {
  const { json, yes, "cancel-callbacks": cancelCallbacks } = options;
  const preview = await previewErasure(api, id);
  const untold = untoldOf(preview);
  const wayOn = "Wait for that, or add --cancel-callbacks, and it is never sent.";
  if (!yes) {
    if (json) printJson(preview);
    else print(`Would erase ${copiesOf(id, preview)}`);
    const pending = `It is still being sent to ${untold}. ${cancelCallbacks ? "That would be cancelled." : wayOn}`;
    return note([...(untold ? [pending] : []), CONFIRM]);
  }
  if (untold && !cancelCallbacks) {
    throw new UserFacingError(`It is still being sent to ${untold}`, wayOn);
  }
  const erased = await eraseDelivery(api, id, { cancelCallbacks });
  if (json) return printJson(erased);
  print([`Erased ${copiesOf(id, preview)}`, ...(untold ? [`Stopped sending to ${untold}`] : [])]);
}

function copiesOf(id: string, { deliveries, original }: ErasurePreview): string {
  const replays = deliveries - (original ? 2 : 1);
  return new Intl.ListFormat("en").format([
    id,
    ...(original ? [`its original ${original}`] : []),
    ...(replays > 0 ? [counted(replays, original ? "other replay" : "replay")] : []),
  ]);
}

/** Empty if no callback is pending. */
function untoldOf({ pendingCallbacks: { runs, subscribers } }: ErasurePreview): string {
  return [runs && counted(runs, "run"), subscribers && counted(subscribers, "subscriber")]
    .filter(Boolean)
    .join(" and ");
}

async function oneWaiter(api: Api, id: string, { json, yes }: Options): Promise<void> {
  const { status, callbacks, deliveryId } = await readWaiter(api, id);
  if (status === "waiting") {
    throw new UserFacingError("It is still waiting", `\`hookwait cancel ${id}\` ends it.`);
  }
  const pending = callbacks.find((callback) => callback.status === "pending");
  if (pending) {
    throw new UserFacingError(
      `Its run has yet to be told, at ${pending.destination}`,
      "Wait for that, or see `hookwait callbacks cancel --help`.",
    );
  }
  const result = yes ? await api.request("DELETE", `/waiters/${segment(id)}`) : { id };
  if (json) printJson(result);
  else print(`${yes ? "Erased" : "Would erase"} ${id}`);
  if (deliveryId) note(`Its event is another record: ${deliveryId}`);
  if (!yes) note(CONFIRM);
}
