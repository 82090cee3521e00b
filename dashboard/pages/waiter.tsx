import type { JSX } from "preact";
import { stringify } from "../../client/core/json.ts";
import type { CancelResult, Redelivered, Waiter } from "../../client/core/wire.ts";
import { CallbackTable } from "../components/callback-table.tsx";
import { Condition } from "../components/condition.tsx";
import { EraseButton } from "../components/erase.tsx";
import { ExplanationCard } from "../components/explanation.tsx";
import { Card, Facts, Heading } from "../components/layout.tsx";
import { MembersCard } from "../components/members.tsx";
import { Payload } from "../components/payload.tsx";
import { Loaded } from "../components/states.tsx";
import { StreamEvents } from "../components/stream-events.tsx";
import { Copyable, EndpointLink, FullTime, IdLink, Status, Tags } from "../components/values.tsx";
import { plural } from "../format.ts";
import { ask, type Prompt } from "../state/feedback.ts";
import { apiPath, useRecordWithEvent, type WithEvent } from "../state/queries.ts";
import { listHref } from "../state/route.ts";
import { request } from "../state/session.ts";

export function WaiterPage({ id }: { id: string }): JSX.Element {
  // Only the run's own read may count as handing its result over.
  const path = `${apiPath("waiters", id)}?peek=true`;
  const waiter = useRecordWithEvent<Waiter>(path, ["result", "output", "event"]);
  return <Loaded from={waiter}>{(data) => <WaiterView {...data} />}</Loaded>;
}

function WaiterView({ record: waiter, event }: WithEvent<Waiter>): JSX.Element {
  const { id, status, callbacks, context, stream } = waiter;
  const isErased = waiter.result !== null && "eventErased" in waiter.result;
  const list = listHref("waiters", { endpoint: waiter.endpoint.declaredId });
  return (
    <>
      <Heading
        title={waiter.group ? "Group" : "Waiter"}
        parent={{ name: "Waiters", href: list }}
        badge={<Status value={status} />}
        detail={<code>{id}</code>}
      >
        {status === "waiting" && (
          <button type="button" onClick={() => ask(cancel(waiter))}>
            Cancel waiter
          </button>
        )}
        {status !== "waiting" && callbacks.length > 0 && !isErased && (
          <button type="button" onClick={() => ask(redeliver(id))}>
            Redeliver
          </button>
        )}
        {status !== "waiting" && <EraseButton section="waiters" id={id} thenShow={list} />}
      </Heading>
      <div class="columns">
        <div>
          <ExplanationCard waiter={waiter} />
          {stream && <StreamEvents key={id} id={id} count={stream.eventCount} />}
          <MembersCard waiter={waiter} />
          <Card title="Callbacks">
            {callbacks.length > 0 ? (
              <CallbackTable callbacks={callbacks} />
            ) : (
              <p class="note">No target is attached, so the run must read the result itself.</p>
            )}
          </Card>
          {isErased && (
            <Card title="Event">
              <p class="note">Its delivery was erased.</p>
            </Card>
          )}
          {event && !isErased && <Payload title="Event" json={event} fileName={id} />}
          {context !== null && (
            <Payload title="Context" json={stringify(context)} fileName={`${id}-context`} />
          )}
        </div>
        <Details {...waiter} />
      </div>
    </>
  );
}

function Details(waiter: Waiter): JSX.Element {
  const { url, approval, deliveryId, settledAt, result } = waiter;
  return (
    <Card title="Details">
      <Facts
        of={{
          Endpoint: <EndpointLink to={waiter.endpoint} />,
          "Waits for": <Condition of={waiter} />,
          "The rest": waiter.group && (waiter.group.rest === "keep" ? "Kept" : "Cancelled"),
          "Member of": waiter.memberOf?.map((group) => (
            <div key={group}>
              <IdLink section="waiters" id={group} />
            </div>
          )),
          Description: approval?.description,
          Choices: approval?.choices.join(", "),
          [approval ? "Link" : "Own URL"]: url && <Copyable text={url} what="URL" />,
          Tags: <Tags tags={waiter.tags} />,
          "Resumed by": deliveryId && <IdLink section="deliveries" id={deliveryId} />,
          Error: result?.ok === false && <code>{result.error.name}</code>,
          Created: <FullTime at={waiter.createdAt} />,
          "Times out": !settledAt && <FullTime at={waiter.expiresAt} />,
          Settled: settledAt && <FullTime at={settledAt} />,
        }}
      />
    </Card>
  );
}

function cancel({ id, group }: Waiter): Prompt {
  return {
    title: "Cancel this waiter?",
    body: (
      <p>
        Its run wakes with <code>WebhookWaiterCancelledError</code>, and a later webhook will not
        resume it. {group?.rest === "cancel" && "Its members are cancelled too. "}This cannot be
        undone.
      </p>
    ),
    action: {
      label: "Cancel waiter",
      destructive: true,
      async run() {
        const result = await request<CancelResult>("POST", apiPath("waiters", id, "/cancel"));
        if (result.cancelled) return "Waiter cancelled.";
        if (group) return "Too late to cancel: it had already ended.";
        return `Too late to cancel: it had already ${result.deliveryId ? "been resumed" : "timed out"}.`;
      },
    },
  };
}

function redeliver(id: string): Prompt {
  return {
    title: "Send this waiter's callbacks again?",
    body: (
      <p>
        Every target is called now, even one that has accepted. The body and <code>webhook-id</code>{" "}
        are the same as before.
      </p>
    ),
    action: {
      label: "Redeliver",
      async run() {
        const path = apiPath("waiters", id, "/redeliver");
        const { redelivered } = await request<Redelivered>("POST", path);
        return `${plural(redelivered, "callback")} queued.`;
      },
    },
  };
}
