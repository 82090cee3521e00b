import type { JSX } from "preact";
import { stringify } from "../../client/core/json.ts";
import type { Waiter } from "../../client/core/wire.ts";
import { ExplanationCard } from "../cards/explanation.tsx";
import { MembersCard } from "../cards/members.tsx";
import { Payload } from "../cards/payload.tsx";
import { StreamEvents } from "../cards/stream-events.tsx";
import { CallbackTable } from "../components/callback-table.tsx";
import { Condition } from "../components/condition.tsx";
import { ActionButton } from "../components/dialog.tsx";
import { Card, Facts, Heading } from "../components/layout.tsx";
import { Loaded } from "../components/states.tsx";
import {
  EndpointLink,
  FullTime,
  IdLink,
  IdLinks,
  SecretUrl,
  Status,
  Tags,
} from "../components/values.tsx";
import { redeliverWaiter } from "../dialogs/callbacks.tsx";
import { cancelWaiter } from "../dialogs/cancel.tsx";
import { eraseWaiter } from "../dialogs/erase.tsx";
import { resume } from "../dialogs/resume.tsx";
import { apiPath, useRecordWithEvent, type WithEvent } from "../state/queries.ts";

export function WaiterPage({ id }: { id: string }): JSX.Element {
  // Only the run's own read may count as handing its result over.
  const path = `${apiPath("waiters", id)}?peek=true`;
  const waiter = useRecordWithEvent<Waiter>(path, ["result", "output", "event"]);
  return <Loaded from={waiter}>{(data) => <WaiterView {...data} />}</Loaded>;
}

function WaiterView({ record: waiter, event }: WithEvent<Waiter>): JSX.Element {
  const { id, status, callbacks, context, stream } = waiter;
  const isErased = waiter.result !== null && "eventErased" in waiter.result;
  const isLive = status === "waiting";
  return (
    <>
      <Heading
        title={waiter.group ? "Group" : "Waiter"}
        parent="waiters"
        badge={<Status value={status} />}
        detail={<code>{id}</code>}
      >
        {isLive && !waiter.group && (
          <ActionButton opens={() => resume(waiter)}>Resume by hand</ActionButton>
        )}
        {isLive && <ActionButton opens={() => cancelWaiter(waiter)}>Cancel waiter</ActionButton>}
        {!isLive && callbacks.length > 0 && !isErased && (
          <ActionButton opens={() => redeliverWaiter(waiter)}>Redeliver</ActionButton>
        )}
        {!isLive && <ActionButton opens={() => eraseWaiter(waiter)}>Erase</ActionButton>}
      </Heading>
      <div class="columns">
        <div>
          <ExplanationCard waiter={waiter} />
          {stream && <StreamEvents key={id} id={id} count={stream.eventCount} />}
          <MembersCard waiter={waiter} />
          <Card title="Callbacks">
            {callbacks.length > 0 ? (
              <CallbackTable callbacks={callbacks} page="waiter" />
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
          "Member of": waiter.memberOf && <IdLinks section="waiters" ids={waiter.memberOf} />,
          Description: approval?.description,
          Choices: approval?.choices.join(", "),
          [approval ? "Link" : "Own URL"]: url && <SecretUrl url={url} />,
          Tags: <Tags tags={waiter.tags} />,
          [result?.ok && result.output.resolvedBy ? "Resumed by hand, with" : "Resumed by"]:
            deliveryId && <IdLink section="deliveries" id={deliveryId} />,
          Error: result?.ok === false && <code>{result.error.name}</code>,
          Created: <FullTime at={waiter.createdAt} />,
          "Times out": !settledAt && <FullTime at={waiter.expiresAt} />,
          Settled: settledAt && <FullTime at={settledAt} />,
        }}
      />
    </Card>
  );
}
