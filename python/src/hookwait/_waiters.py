"""The waiter methods, the same in a program and on every engine."""

import hashlib
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar, cast, overload

from ._api import Api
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
    limit_of,
    segment,
    time_text,
)
from ._json import dumps
from ._results import Group, Result, Winner, result_of
from .models import (
    ApprovalRequest,
    Cancellation,
    CreatedWaiter,
    GroupOutput,
    LookbackPick,
    Member,
    Output,
    StreamEvent,
    Target,
    WaitFor,
)

K = TypeVar("K")
T = TypeVar("T")
Rest: TypeAlias = Literal["cancel", "keep"]


class AsyncWaiters:
    """Creates waiters and waits for them, in a program or in a workflow."""

    def __init__(self, api: Api) -> None:
        self._api = api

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
            idempotency_key, idempotency_key_ttl = await self._api.new_key(), None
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
        return cast(CreatedWaiter, await self._api.create(endpoint, body))

    @overload
    async def wait(self, waiter: Group, *, for_: Duration | None = None) -> GroupOutput: ...  # type: ignore[overload-overlap]
    @overload
    async def wait(self, waiter: WaiterRef, *, for_: Duration | None = None) -> Output: ...
    async def wait(self, waiter: WaiterRef, *, for_: Duration | None = None) -> object:
        """Gives the waiter's output, or raises its timeout or cancellation.

        Once `for_` has passed this raises `StillWaitingError`, and the waiter stays live.
        """
        watch = await self._api.watch(id_of(waiter), limit_of(for_))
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

    async def events(
        self, waiter: WaiterRef, *, after: int = 0, for_: Duration | None = None
    ) -> AsyncGenerator[StreamEvent, None]:
        """A stream's events as they come. Its timeout or cancellation is raised after them."""
        id = id_of(waiter)
        watch = await self._api.watch(id, limit_of(for_), peek="true")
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
        limit = limit_of(for_)
        if not ids and wait_for in ("all", "settled"):
            return {}
        group = await self.group(list(ids.values()), wait_for, rest=rest)
        # Only peeked at, since members are kept until their group has been handed over.
        watch = await self._api.watch(group["id"], limit, peek="true")
        ended = await watch.ending(peek="true")
        outcome = result_of(ended)
        members: list[Member] = []
        if outcome.ok and wait_for == "settled":
            members = ended["members"]
        elif outcome.ok:
            resumed = cast(GroupOutput, outcome.output)["resumed"]
            members = [{"id": id, "status": "resumed"} for id in resumed]
        endings = await watch.api.map(partial(ending_of, watch.api), members)
        await watch.api.hand_over(group["id"])
        outcome.unwrap()
        return {id: result for _, id, result in endings}


async def ending_of(api: Api, member: Member) -> tuple[str, str, Result]:
    """When a member ended, its id and its result."""
    if member["status"] == "gone":
        error = WebhookWaiterCancelledError("The waiter has been erased or purged")
        return "", member["id"], Result(error=error)
    waiter = await api.read(member["id"])
    return waiter["settledAt"] or "", member["id"], result_of(waiter)


def _shaped(waiters: Members, by_key: dict[Any, T]) -> dict[Any, T] | list[T]:
    return by_key if isinstance(waiters, Mapping) else list(by_key.values())
