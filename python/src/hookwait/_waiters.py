"""The waiter methods, the same in a program and on every engine."""

import hashlib
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar, cast, get_args, overload

from ._api import Api
from ._errors import WebhookWaiterCancelledError, event_erased, invalid
from ._input import (
    Duration,
    KeyScope,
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
from ._results import GONE, WAITING, Group, Result, Winner, result_of, statuses_of
from .models import (
    ApprovalRequest,
    Cancellation,
    CreatedWaiter,
    GroupOutput,
    LookbackPick,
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
        idempotency_key_scope: KeyScope = "run",
        resume: Target | None = None,
        context: object = None,
    ) -> CreatedWaiter:
        """Creates a waiter. Call it before whatever makes the provider send the webhook.

        In a workflow, a key belongs to that run unless its scope is "global". Elsewhere there is
        no run, so every key is global.
        """
        check_match(match)
        if idempotency_key_scope not in get_args(KeyScope):
            raise invalid('idempotency_key_scope must be "run" or "global"')
        if idempotency_key is None:
            # The key that is made for it must outlast the retries.
            idempotency_key_ttl = None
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
        return cast(CreatedWaiter, await self._api.create(path, body, idempotency_key_scope))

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
        created = await self._api.group({**body, "idempotencyKey": key})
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
        limit = limit_of(for_)
        left: dict[str, list[Any]] = {}
        for key, id in ids_by_key(waiters).items():
            left.setdefault(id, []).append(key)
        if not (members := list(left)):
            return
        # The group keeps every result until it is handed over, for a loop that has to start again.
        group = await self.group(members, "settled", rest="keep")
        watch = await self._api.watch(group["id"], limit, peek="true")
        statuses = statuses_of(watch.first)
        while True:
            every = zip(members, statuses, strict=True)
            due = {id: status for id, status in every if id in left and status != WAITING}
            for id, result in (await _results_of(watch.api, due, by_time=True)).items():
                for key in left.pop(id):
                    yield key, result
            if not left:
                break
            statuses = await watch.progress(members, left)
        await watch.api.hand_over(group["id"])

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
        members: dict[str, str] = {}
        if outcome.ok and wait_for == "settled":
            members = dict(zip(dict.fromkeys(ids.values()), statuses_of(ended), strict=True))
        elif outcome.ok:
            members = dict.fromkeys(cast(GroupOutput, outcome.output)["resumed"], "")
        results = await _results_of(watch.api, members)
        await watch.api.hand_over(group["id"])
        outcome.unwrap()
        return results


async def _results_of(
    api: Api, statuses: dict[str, str], *, by_time: bool = False
) -> dict[str, Result]:
    """By id, the results of those of these members that have ended."""
    stored = [id for id, status in statuses.items() if status != GONE]
    read = zip(stored, await api.read_each(stored), strict=True)
    ended = [(id, waiter) for id, waiter in read if waiter["result"]]
    if by_time:
        ended.sort(key=lambda it: it[1]["settledAt"] or "")
    results = {
        id: Result(error=WebhookWaiterCancelledError("The waiter has been erased or purged"))
        for id, status in statuses.items()
        if status == GONE
    }
    return results | {id: result_of(waiter) for id, waiter in ended}


def _shaped(waiters: Members, by_key: dict[Any, T]) -> dict[Any, T] | list[T]:
    return by_key if isinstance(waiters, Mapping) else list(by_key.values())
