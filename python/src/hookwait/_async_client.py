"""The client's calls. `Client` runs these same coroutines with blocking I/O."""

import hashlib
import inspect
import uuid
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Literal, Self, TypeAlias, TypeVar, cast, overload

import httpx

from . import _callbacks
from ._api import Api
from ._callbacks import Headers, VerifiedCallback
from ._errors import WebhookWaiterCancelledError, event_erased
from ._input import (
    Duration,
    Match,
    Members,
    WaiterRef,
    check_match,
    given,
    id_of,
    ids_by_key,
    segment,
    time_text,
)
from ._io import AsyncIo
from ._json import dumps
from ._listener import AsyncListener, Handler, callback_of
from ._relay import Call
from ._results import Group, Result, Winner, result_of
from ._settings import Settings
from ._watch import Watch, deadline
from .models import (
    Alert,
    ApprovalRequest,
    Cancellation,
    CreatedWaiter,
    GroupOutput,
    LookbackPick,
    Member,
    Output,
    StreamEvent,
    Target,
    Waiter,
    WaitFor,
)

K = TypeVar("K")
T = TypeVar("T")
Rest: TypeAlias = Literal["cancel", "keep"]

# A held read ends when the group does, and not when one member does.
_MEMBERS_HOLD = 1.0


class AsyncClient:
    """A client of one deployment, for asyncio.

    The defaults are HOOKWAIT_URL, HOOKWAIT_API_KEY and HOOKWAIT_CALLBACK_SECRET in the environment.
    An `http` client that you pass is yours to close.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        callback_secret: str | None = None,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        self._api = Api(Settings(url, api_key, callback_secret), AsyncIo(http))

    @classmethod
    def _over(cls, api: Api) -> Self:
        client = cls.__new__(cls)
        client._api = api
        return client

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the client's connections. Its waiters stay live."""
        await self._api.io.close()

    async def create(
        self,
        endpoint: str,
        *,
        match: Match | None = None,
        filter: str | None = None,
        timeout: Duration | datetime | None = None,
        lookback: Duration | None = None,
        after: str | None = None,
        pick: LookbackPick | None = None,
        until: str | None = None,
        max_events: int | None = None,
        approval: ApprovalRequest | None = None,
        tags: str | Sequence[str] | None = None,
        idempotency_key: str | None = None,
        idempotency_key_ttl: Duration | datetime | None = None,
        resume: Target | None = None,
        context: object = None,
    ) -> CreatedWaiter:
        """Creates a waiter. Call it before whatever makes the provider send the webhook."""
        check_match(match)
        if idempotency_key is None:
            # A key is what makes a retry safe, and this one must outlast the retries.
            idempotency_key, idempotency_key_ttl = str(uuid.uuid4()), None
        body = given(
            match=match,
            filter=filter,
            timeout=time_text("timeout", timeout),
            lookback=time_text("lookback", lookback),
            after=after,
            pick=pick,
            until=until,
            maxEvents=max_events,
            approval=approval,
            tags=tags,
            idempotencyKey=idempotency_key,
            idempotencyKeyTTL=time_text("idempotency_key_ttl", idempotency_key_ttl),
            resume=resume,
            context=context,
        )
        path = f"/endpoints/{segment(endpoint)}/waiters"
        return cast(CreatedWaiter, await self._api.request("POST", path, body))

    @overload
    async def wait(self, waiter: Group, *, for_: Duration | None = None) -> GroupOutput: ...  # type: ignore[overload-overlap]
    @overload
    async def wait(self, waiter: WaiterRef, *, for_: Duration | None = None) -> Output: ...
    async def wait(self, waiter: WaiterRef, *, for_: Duration | None = None) -> object:
        """Gives the waiter's output, or raises its timeout or cancellation.

        Once `for_` has passed this raises `StillWaitingError`, and the waiter stays live.
        """
        watch = await Watch.begin(self._api, id_of(waiter), deadline(for_))
        return result_of(await watch.ending()).unwrap()

    async def cancel(self, waiter: WaiterRef) -> Cancellation:
        """Fails its waits with `WebhookWaiterCancelledError`, unless the waiter has ended."""
        path = f"/waiters/{segment(id_of(waiter))}/cancel"
        return cast(Cancellation, await self._api.request("POST", path))

    async def group(
        self,
        waiters: Members,
        wait_for: WaitFor,
        *,
        rest: Rest | None = None,
        tags: str | Sequence[str] | None = None,
        resume: Target | None = None,
        context: object = None,
    ) -> Group:
        """Makes a group without waiting for it. The same arguments give the same group."""
        body = given(
            waiters=list(dict.fromkeys(ids_by_key(waiters).values())),
            waitFor=wait_for,
            rest=rest,
            tags=tags,
            resume=resume,
            context=context,
        )
        key = f"group:{hashlib.sha256(dumps(body).encode()).hexdigest()}"
        created = await self._api.request("POST", "/groups", {**body, "idempotencyKey": key})
        return cast(Group, {**created, "isGroup": True})

    async def any(
        self, waiters: Members, *, for_: Duration | None = None, rest: Rest | None = None
    ) -> Winner:
        """The first member to resume. Raises the timeout or cancellation once none can."""
        return (await self._winners(waiters, "any", for_, rest))[0]

    async def some(
        self,
        waiters: Members,
        count: int,
        *,
        for_: Duration | None = None,
        rest: Rest | None = None,
    ) -> list[Winner]:
        """The first `count` members to resume, in that order. Raises once too few can."""
        return await self._winners(waiters, count, for_, rest)

    @overload
    async def all(  # type: ignore[overload-overlap]
        self,
        waiters: Mapping[K, WaiterRef],
        *,
        for_: Duration | None = ...,
        rest: Rest | None = ...,
    ) -> dict[K, Output]: ...
    @overload
    async def all(
        self, waiters: Iterable[WaiterRef], *, for_: Duration | None = ..., rest: Rest | None = ...
    ) -> list[Output]: ...
    async def all(
        self, waiters: Members, *, for_: Duration | None = None, rest: Rest | None = None
    ) -> object:
        """Every member's output, shaped as `waiters` is. Raises once one of them fails."""
        ids = ids_by_key(waiters)
        results = await self._together(ids, "all", for_, rest)
        return _shaped(waiters, {key: results[id].unwrap() for key, id in ids.items()})

    @overload
    async def all_settled(  # type: ignore[overload-overlap]
        self, waiters: Mapping[K, WaiterRef], *, for_: Duration | None = ...
    ) -> dict[K, Result]: ...
    @overload
    async def all_settled(
        self, waiters: Iterable[WaiterRef], *, for_: Duration | None = ...
    ) -> list[Result]: ...
    async def all_settled(self, waiters: Members, *, for_: Duration | None = None) -> object:
        """Every member's result, however it ended, shaped as `waiters` is."""
        ids = ids_by_key(waiters)
        results = await self._together(ids, "settled", for_, None)
        return _shaped(waiters, {key: results[id] for key, id in ids.items()})

    async def as_completed(
        self, waiters: Members, *, for_: Duration | None = None
    ) -> AsyncGenerator[tuple[Any, Result], None]:
        """Each member's key or index and its result, as it ends. It cancels none of them."""
        until, ids = deadline(for_), ids_by_key(waiters)
        if not ids:
            return
        keys: dict[str, list[Any]] = {}
        for key, id in ids.items():
            keys.setdefault(id, []).append(key)

        def ended(group: Waiter) -> list[Member]:
            members = group.get("members", [])
            return [it for it in members if it["id"] in keys and it["status"] != "waiting"]

        # The group keeps every result until it is handed over, for a loop that has to start again.
        group = await self.group(ids, "settled", rest="keep")
        watch = await Watch.begin(self._api, group["id"], until, peek="true")
        api, seen = watch.api, watch.first
        while keys:
            if not ended(seen):
                seen = await watch.poll(
                    lambda wait: api.read(group["id"], wait=wait, peek="true"),
                    lambda group: bool(ended(group)),
                    _MEMBERS_HOLD,
                )
            endings = await api.io.map(partial(_ending, api), ended(seen))
            for _, id, result in sorted(endings, key=lambda ending: ending[0]):
                for key in keys.pop(id):
                    yield key, result
        await api.hand_over(group["id"])

    async def events(
        self, waiter: WaiterRef, *, after: int = 0, for_: Duration | None = None
    ) -> AsyncGenerator[StreamEvent, None]:
        """A stream's events as they come. Its timeout or cancellation is raised after them."""
        id = id_of(waiter)
        watch = await Watch.begin(self._api, id, deadline(for_), peek="true")
        api = watch.api
        while True:
            page = await watch.poll(
                partial(api.events, id, after),
                lambda page: bool(page["data"]) or page["status"] != "waiting",
            )
            for event in page["data"]:
                after = event["n"]
                if "eventErased" in event:
                    raise event_erased(f"Event {after} of {id}")
                yield event
            if page["status"] != "waiting" and not page["hasMore"]:
                break
        failed = None if page["status"] == "resumed" else await api.read(id, peek="true")
        await api.hand_over(id, is_stream=True)
        if failed:
            result_of(failed).unwrap()

    async def verify_callback(self, body: bytes | str, headers: Headers) -> VerifiedCallback:
        """Checks a callback's signature and reads its result. `body` is as it arrived.

        Raises `CallbackVerificationError` unless hookwait signed it in the last five minutes.
        """
        return await _callbacks.verify_callback(self._api, body, headers)

    async def verify_alert(self, body: bytes | str, headers: Headers) -> Alert:
        """As `verify_callback`, for what ALERT_URL is sent."""
        return _callbacks.verify_alert(self._api, body, headers)

    def listen(self, relay: str, handler: Handler) -> AsyncListener:
        """Hands a relay's callbacks to `handler`, each in a task, inside an `async with`.

        If the handler raises, or takes over ten seconds, its callback comes again.
        """

        async def take(call: Call) -> None:
            returned = handler(await callback_of(self._api, call))
            if inspect.isawaitable(returned):
                await returned

        return AsyncListener(self._api, relay, take)

    async def _winners(
        self, waiters: Members, wait_for: WaitFor, for_: Duration | None, rest: Rest | None
    ) -> list[Winner]:
        ids = ids_by_key(waiters)
        first_keys = {id: key for key, id in reversed(ids.items())}
        results = await self._together(ids, wait_for, for_, rest)
        return [Winner(first_keys[id], result.unwrap()) for id, result in results.items()]

    async def _together(
        self, ids: dict[Any, str], wait_for: WaitFor, for_: Duration | None, rest: Rest | None
    ) -> dict[str, Result]:
        """By id, the results of the members that counted, in the order that they did."""
        until = deadline(for_)
        if not ids and wait_for in ("all", "settled"):
            return {}
        group = await self.group(list(ids.values()), wait_for, rest=rest)
        # Only peeked at, since members are kept until their group has been handed over.
        watch = await Watch.begin(self._api, group["id"], until, peek="true")
        ended = await watch.ending(peek="true")
        outcome = result_of(ended)
        members: list[Member] = []
        if outcome.ok and wait_for == "settled":
            members = ended["members"]
        elif outcome.ok:
            resumed = cast(GroupOutput, outcome.output)["resumed"]
            members = [{"id": id, "status": "resumed"} for id in resumed]
        endings = await watch.api.io.map(partial(_ending, watch.api), members)
        await watch.api.hand_over(group["id"])
        outcome.unwrap()
        return {id: result for _, id, result in endings}


async def _ending(api: Api, member: Member) -> tuple[str, str, Result]:
    """When a member ended, its id and its result."""
    if member["status"] == "gone":
        error = WebhookWaiterCancelledError("The waiter has been erased or purged")
        return "", member["id"], Result(error=error)
    waiter = await api.read(member["id"])
    return waiter["settledAt"] or "", member["id"], result_of(waiter)


def _shaped(waiters: Members, by_key: dict[Any, T]) -> dict[Any, T] | list[T]:
    return by_key if isinstance(waiters, Mapping) else list(by_key.values())
