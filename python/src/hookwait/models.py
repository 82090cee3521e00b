"""The API's types. Generated from docs/openapi.json by `npm run generate`."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class ApprovalRequest(TypedDict):
    """What to ask a person. All of it is shown as plain text to whoever has the link."""

    choices: list[str]
    """The person picks one, which is the event's `choice`. Each has up to 100 characters."""
    comment: NotRequired[bool]
    """Adds a box for an optional comment."""
    description: NotRequired[str]
    """Text under the heading. Its line breaks are kept."""
    title: str
    """The page's heading, on one line."""


class Cancellation1(TypedDict):
    """The waiter is cancelled, by this request or an earlier one."""

    cancelled: Literal[True]
    """No delivery can resume it now."""


LookbackPick: TypeAlias = Literal["earliest", "latest"]
"""Which of several stored matches a waiter takes."""


class Target1(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    url: str
    """A public https URL that gets a signed POST."""


class Target2(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    path: NotRequired[str]
    """With a `relay`: what its listener adds to the URL that it forwards to, such as `/resume`."""
    relay: str
    """The name of a relay, whose listeners pass the callback on."""


class Target3(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    orchestrator: str
    """The name of an entry in `ORCHESTRATORS`."""


class Target4(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    eventType: NotRequired[str]
    """Cloudflare Workflows: the event's type. The waiter's id by default."""
    instanceId: str
    """Cloudflare Workflows: the instance that gets the event."""
    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    orchestrator: str
    """The name of an entry in `ORCHESTRATORS`."""


class Target5(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    awakeableId: str
    """Restate: the awakeable to resolve."""
    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    orchestrator: str
    """The name of an entry in `ORCHESTRATORS`."""


class Target6(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    orchestrator: str
    """The name of an entry in `ORCHESTRATORS`."""
    runId: NotRequired[str]
    """Temporal: one run of the workflow. The latest by default."""
    signal: str
    """Temporal and Inngest: the signal's name."""
    workflowId: str
    """Temporal: the workflow to signal."""


class Target7(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    orchestrator: str
    """The name of an entry in `ORCHESTRATORS`."""
    signal: str
    """Temporal and Inngest: the signal's name."""


class Target8(TypedDict):
    """Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""

    omitEvent: NotRequired[bool]
    """Leaves the event out of the callback."""
    orchestrator: str
    """The name of an entry in `ORCHESTRATORS`."""
    taskToken: str
    """AWS Step Functions: the token of the task that waits. It is stored sealed, and never shown."""


Target: TypeAlias = (
    Target1 | Target2 | Target3 | Target4 | Target5 | Target6 | Target7 | Target8
)
"""Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes."""


AlertKind: TypeAlias = Literal[
    "refusals", "callbacks_failing", "storage", "waiter_limit", "stuck_waiters"
]
"""A way in which an endpoint can lose runs."""


AlertState: TypeAlias = Literal["firing", "resolved"]
"""Whether an alert reports a trouble or its end."""


class Approval(TypedDict):
    """What the page at a waiter's URL asks a person."""

    choices: list[str]
    """The person picks one of these."""
    comment: bool
    """The page has a box for a comment."""
    description: NotRequired[str]
    """Plain text under the heading."""
    title: str
    """The page's heading."""


CallbackType: TypeAlias = Literal[
    "waiter.event", "waiter.resumed", "waiter.timed_out", "waiter.cancelled", "delivery"
]
"""What a callback reports."""


DeliveryId: TypeAlias = str
"""The id of one verified event, as it was stored."""


Match: TypeAlias = dict[str, str | float | bool]
"""Paths under `event.`, `header.`, `query.` or `webhook.`, and the value that each must equal."""


class StreamSummary(TypedDict):
    """What ends a stream, and how far it has come."""

    eventCount: int
    """How many events it has taken."""
    maxEvents: int
    """As given at create, or else 1,000."""
    until: str | None
    """As given at create, or null."""


class WaiterError(TypedDict):
    """Why a waiter ended without an event."""

    message: str
    """The same, in a sentence."""
    name: Literal["WaitpointTimeoutError", "WebhookWaiterCancelledError"]
    """The class of error that a client throws for it."""


WaiterId: TypeAlias = str
"""The id that a waiter is read, waited on and cancelled by."""


WaiterStatus: TypeAlias = Literal["waiting", "resumed", "timed_out", "cancelled"]
"""Whether a waiter is live, and if not, how it settled."""


CallbackStatus: TypeAlias = Literal["pending", "accepted", "failed", "cancelled"]
"""How far a callback has got."""


EndpointId: TypeAlias = str
"""The id that the service gave an endpoint. An endpoint that is created again gets another."""


class Endpoint(TypedDict):
    declaredId: str
    id: EndpointId
    metadata: dict[str, Any]


class ErasedOutput(TypedDict):
    """An output with nothing but its ids."""

    deliveryId: DeliveryId
    endpoint: Endpoint
    event: None
    headers: dict[str, Any]


MemberStatus: TypeAlias = Literal[
    "waiting", "resumed", "timed_out", "cancelled", "gone"
]
"""A waiter's status, as its group knows it."""


Query: TypeAlias = dict[str, str | list[str]]
"""The fields of a URL's query. One that is repeated is an array of its values."""


WaitFor: TypeAlias = Literal["any", "all", "settled"] | int
"""What a group waits for."""


Metadata: TypeAlias = dict[str, Any]
"""Your own data: any object of up to 4 KiB."""


class Alert(TypedDict):
    """What an alert POSTs to `ALERT_URL`."""

    endpoint: str
    """The id that you chose for the endpoint."""
    kind: AlertKind
    """What is wrong, or was."""
    state: AlertState
    """Whether it is still wrong."""
    text: str
    """What happened and what to do, with `&`, `<` and `>` escaped as Slack takes them."""
    type: Literal["alert"]
    """Tells it from a callback."""


class CallbackWaiter(TypedDict):
    """A waiter, as a callback names it."""

    context: Any
    """The waiter's context, or null."""
    eventCount: NotRequired[int]
    """For a stream that has ended, how many events it took."""
    n: NotRequired[int]
    """For a stream, the place of `output` among its events, from 1."""
    tags: list[str]
    """`webhook:<declared id>`, then the waiter's own."""
    waiterId: WaiterId
    """The id that its create answered."""


class Cancellation2(TypedDict):
    """The waiter had already resumed or timed out."""

    cancelled: Literal[False]
    """Nothing changed."""
    deliveryId: NotRequired[DeliveryId]
    """The delivery that resumed it. Absent when it timed out, or is a group."""
    reason: Literal["too_late"]
    """Why not."""


Cancellation: TypeAlias = Cancellation1 | Cancellation2
"""Whether a cancel came in time."""


class CreatedWaiter(TypedDict):
    """A waiter that has just been created, or found again by its idempotency key."""

    expiresAt: str
    """When it times out. For a group, when the last of its members does."""
    id: WaiterId
    """The id to read it, wait on it and cancel it by."""
    isCached: bool
    """The idempotency key was known, and this is its waiter."""
    searchedSince: NotRequired[str]
    """Present if the start of its lookback's window had been dropped for room. Every delivery from this time on was searched."""
    status: WaiterStatus
    """One that is cached, or that looked back, may have ended already."""
    url: NotRequired[str]
    """The waiter's own URL, when it has no match. An approval's is the link to give a person."""


class EndpointRef(TypedDict):
    """The endpoint that something belongs to."""

    declaredId: str
    """The id that you chose for it."""
    id: EndpointId
    """Its `wh_` id."""


class GroupOutput(TypedDict):
    """What a group gives its run. The events are read from the members."""

    resumed: list[WaiterId]
    """The members that counted, in the order in which they resumed."""


class GroupResult(TypedDict):
    """The result of a group that has resumed."""

    ok: Literal[True]
    """There is an `output`."""
    output: GroupOutput
    """Which members resumed it."""


class GroupSummary(TypedDict):
    """What a group waits for, and how far it has got."""

    ended: int
    """How many of them have reported that they ended."""
    rest: Literal["cancel", "keep"]
    """As given at create."""
    resumed: int
    """How many of those resumed."""
    size: int
    """How many members it has."""
    waitFor: WaitFor
    """As given at create."""


class Member(TypedDict):
    """One of a group's members, as it is now."""

    id: WaiterId
    """The id to read its event by."""
    status: MemberStatus
    """Whether it still waits, or how it ended."""


class StreamEvent(TypedDict):
    """One of a stream's events."""

    deliveryId: DeliveryId
    """The id to read it by."""
    event: Any
    """The verified body."""
    eventErased: NotRequired[Literal[True]]
    """The delivery was erased: `event` is null and `headers` is empty."""
    headers: dict[str, str]
    """Lower-case names, without signatures or other credentials."""
    n: int
    """Its place in the stream, from 1, with no gaps."""
    query: NotRequired[Query]
    """The fields of the URL's query, without credentials. Absent if there are none."""
    resolvedBy: NotRequired[Literal["operator"]]
    """Present if the stream was ended by hand, with this event."""


class WaitResult2(TypedDict):
    """A delivery resumed it, and has since been erased."""

    eventErased: Literal[True]
    """The delivery was erased: `event` is null and `headers` is empty."""
    ok: Literal[True]
    """There is an `output`."""
    output: ErasedOutput
    """What is left of the delivery."""


class WaitResult3(TypedDict):
    """It timed out or was cancelled."""

    error: WaiterError
    """Which of the two."""
    ok: Literal[False]
    """There is an `error`."""


class EndpointSnapshot(TypedDict):
    """An endpoint as it was when a delivery came to it."""

    declaredId: str
    """The id that you chose for it."""
    externalRef: NotRequired[str]
    """Your own reference, such as the account at the provider."""
    id: EndpointId
    """Its `wh_` id."""
    metadata: Metadata
    """Your own data."""
    tenantId: NotRequired[str]
    """Your own id for the customer that it serves."""


class StreamPage(TypedDict):
    """A run of a stream's events, in the order of their commits."""

    data: list[StreamEvent]
    """Up to 4 MiB of events, or one that is larger."""
    hasMore: bool
    """The stream already has events beyond this page."""
    status: WaiterStatus
    """Whether the stream still waits, or how it ended."""


class Callback(TypedDict):
    """One message to one target, and how its attempts have gone."""

    attempts: int
    """How many times it has been sent."""
    createdAt: str | None
    """When it was queued."""
    deliveryId: DeliveryId | None
    """The delivery that it carries."""
    destination: str
    """A URL's origin, an engine's name, or `relay:` and a relay's."""
    endpoint: EndpointRef
    """The endpoint that sends it."""
    eventErased: bool
    """That delivery has been erased, so the callback cannot be sent again."""
    id: str | None
    """Its `webhook-id` header. Like `type` and `createdAt`, null while its waiter still waits."""
    lastError: str | None
    """Why the latest attempt failed, or why it was cancelled."""
    nextAttemptAt: str | None
    """When it is next sent, while it is pending."""
    status: CallbackStatus
    """Whether the target has accepted it."""
    subscriberId: str | None
    """The subscriber that it is for, if it is for no waiter."""
    type: CallbackType | None
    """What it reports."""
    waiterCount: int
    """How many waiters it reports on."""
    waiterId: WaiterId | None
    """The waiter that it reports on: for a batch, the first."""


class Output(TypedDict):
    """The delivery that a run or a subscriber is given."""

    deliveryId: DeliveryId
    """The id to read it by."""
    endpoint: EndpointSnapshot
    """The endpoint that it came to."""
    event: Any
    """The verified body. Absent only from a callback that says `eventOmitted`."""
    headers: dict[str, str]
    """Lower-case names, without signatures or other credentials."""
    query: NotRequired[Query]
    """The fields of the URL's query, without credentials. Absent if there are none."""
    resolvedBy: NotRequired[Literal["operator"]]
    """Present if the waiter was resumed by hand. The event may then not fit its match or filter."""


class WaitResult1(TypedDict):
    """A delivery resumed it."""

    ok: Literal[True]
    """There is an `output`."""
    output: Output
    """The delivery."""


WaitResult: TypeAlias = WaitResult1 | WaitResult2 | WaitResult3
"""How a waiter ended."""


class CallbackBody1(TypedDict):
    """For one waiter."""

    context: Any
    """The waiter's context, or null."""
    error: NotRequired[WaiterError]
    """Why the waiter ended without an event."""
    eventCount: NotRequired[int]
    """For a stream that has ended, how many events it took."""
    eventOmitted: NotRequired[Literal[True]]
    """`output` has no event: read it from the waiter or the delivery."""
    n: NotRequired[int]
    """For a stream, the place of `output` among its events, from 1."""
    ok: bool
    """True with an `output`, and false with an `error`."""
    output: NotRequired[Output | GroupOutput]
    """The delivery that caused it, or a group's members."""
    tags: list[str]
    """`webhook:<declared id>`, then the waiter's own."""
    type: CallbackType
    """What happened."""
    waiterId: WaiterId
    """The id that its create answered."""


class CallbackBody2(TypedDict):
    """For a named engine with `batch = true`."""

    error: NotRequired[WaiterError]
    """Why the waiter ended without an event."""
    eventOmitted: NotRequired[Literal[True]]
    """`output` has no event: read it from the waiter or the delivery."""
    ok: bool
    """True with an `output`, and false with an `error`."""
    output: NotRequired[Output | GroupOutput]
    """The delivery that caused it, or a group's members."""
    type: CallbackType
    """What happened."""
    waiters: list[CallbackWaiter]
    """Waiters that ended together, for one reason."""


class CallbackBody3(TypedDict):
    """For a subscriber."""

    eventOmitted: NotRequired[Literal[True]]
    """`output` has no event: read it from the waiter or the delivery."""
    ok: Literal[True]
    output: Output
    """For a subscriber, or a waiter that is no group."""
    subscriberId: str
    """The id that you chose for it."""
    type: Literal["delivery"]


CallbackBody: TypeAlias = CallbackBody1 | CallbackBody2 | CallbackBody3
"""What a callback POSTs to its target."""


class Waiter(TypedDict):
    """A waiter with its context and its result."""

    approval: NotRequired[Approval]
    """What the page at its `url` asks, on an `approval` endpoint."""
    callbacks: list[Callback]
    """One for each of its targets."""
    context: Any
    """As given at create, or null."""
    createdAt: str
    """When it began to wait."""
    deliveryId: DeliveryId | None
    """The delivery that resumed it."""
    endpoint: EndpointRef
    """The endpoint whose deliveries it waits for. For a group, its first member's."""
    expiresAt: str
    """When it times out, unless it has ended by then. For a group, when its last member does."""
    filter: str | None
    """As given at create, or null."""
    group: NotRequired[GroupSummary]
    """Present if it is a group."""
    id: WaiterId
    """The id to read it, wait on it and cancel it by."""
    match: Match | None
    """As given at create, or null."""
    memberOf: NotRequired[list[WaiterId]]
    """Present while it is a member of any groups: up to 100 of them."""
    members: NotRequired[list[Member]]
    """Present if it is a group: its members, in the order in which they were given."""
    result: WaitResult | GroupResult | None
    """Null while it waits."""
    settledAt: str | None
    """When it ended."""
    status: WaiterStatus
    """Whether it still waits, or how it ended."""
    stream: NotRequired[StreamSummary]
    """Present if it is a stream."""
    tags: list[str]
    """`webhook:<declared id>`, then the waiter's own."""
    url: str | None
    """The waiter's own URL, when it has no match."""
