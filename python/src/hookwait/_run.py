"""The deterministic half of every adapter: the API as a run sees it, through its engine's steps.

It reads no clock and does no I/O, so an engine can replay it. A callback only wakes the run, which
then reads from hookwait, so one that is repeated, late or forged cannot change a result.
"""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from ._api import Api, Watch
from ._errors import invalid, refusal, still_waiting
from ._input import Duration, KeyScope, seconds
from ._json import dumps, loads
from ._results import WAITING, expiry_of, statuses_of
from ._step import Outcome, Step
from .models import Target, Waiter

T = TypeVar("T")

Sleep: TypeAlias = Callable[[float, Collection[str]], Awaitable[set[str]]]
"""A durable sleep, for some seconds or until one of some waiters calls. It gives the callers."""

# The alarm that sends a timeout's callback can be a minute late.
GRACE_SECONDS = 120
_SHORTEST_PAUSE = 1.0
# A polled result is late by at most this share of the time that the run had waited for it.
_PAUSE_GROWTH = 0.1
_LONGEST_SHARE_OF_TIMEOUT = 0.01
_IDS_IN_A_STEP = 250


class Engine(ABC):
    """All that an adapter supplies."""

    def __init__(self) -> None:
        self.live: dict[str, None] = {}
        """The run's own waiters that it has not seen end, to cancel if the run is cancelled."""

    @abstractmethod
    async def step(self, step: Step) -> Outcome:
        """Runs `perform` until it succeeds, and records the outcome."""

    @abstractmethod
    async def new_key(self) -> str:
        """A random text that is the same on replay."""

    @abstractmethod
    async def scope(self) -> str:
        """What tells this run from every other. Its retries share it."""

    @abstractmethod
    def sleeper(self, wait: str) -> Sleep:
        """A sleep that no call to that wait's target escapes, from now on."""


class RunApi(Api):
    def __init__(
        self, engine: Engine, target_for: Callable[[str], Target] | None, poll: bool | Duration
    ) -> None:
        self.engine = engine
        self.target_for = target_for if poll is False else None
        """Where a wait is woken, by the id that it waits for. Without one, the run polls."""
        self.longest_pause = None if isinstance(poll, bool) else seconds("poll", poll)
        if self.longest_pause is not None and self.longest_pause < _SHORTEST_PAUSE:
            raise invalid(f"poll must be a second or more, not {poll!r}")
        self.now = 0.0
        """When the latest step ended."""

    async def request(self, method: str, path: str, body: object = None, /, **query: str) -> Any:
        content = None if body is None else dumps(body)
        text, digest = "", None
        while True:
            step = Step(method=method, path=path, content=content, query=query, offset=len(text))
            outcome = await self._step(step)
            if "refusal" in outcome:
                raise refusal(*outcome["refusal"])
            if text and outcome["digest"] != digest:
                # It changed between two parts, as when its event is erased.
                text = ""
                continue
            text, digest = text + outcome["text"], outcome["digest"]
            if not outcome["has_more"]:
                return loads(text)

    async def touch(self, path: str, /, **query: str) -> None:
        await self._step(Step(method="GET", path=path, content=None, query=query, offset=None))

    async def each(
        self, method: str, path: str, ids: Sequence[str], body: object = None
    ) -> list[Any]:
        """One request for many waiters, in few steps. An answer may be a `refusal`."""
        content = None if body is None else dumps(body)
        answers: list[Any] = []
        while some := list(ids[len(answers) : len(answers) + _IDS_IN_A_STEP]):
            step = Step(method=method, path=path, content=content, query={}, offset=0, ids=some)
            # Only a read's answer can be too long for a step.
            answers += loads((await self._step(step))["text"]) or [await self.read(some[0])]
        return answers

    async def read(self, id: str, **query: str) -> Waiter:
        waiter = await super().read(id, **query)
        if waiter["result"]:
            self.engine.live.pop(id, None)
        return waiter

    async def read_each(self, ids: Sequence[str]) -> list[Waiter]:
        waiters = await self.each("GET", "/waiters/{}", ids)
        for id, waiter in zip(ids, waiters, strict=True):
            if "refusal" in waiter:
                raise refusal(*waiter["refusal"])
            if waiter["result"]:
                self.engine.live.pop(id, None)
        return waiters

    async def create(self, path: str, body: dict[str, object], scope: KeyScope) -> Any:
        key = body.get("idempotencyKey")
        is_own = key is None or scope == "run"
        if key is None:
            key = await self.engine.new_key()
        elif is_own and key != "":
            # Hashed, so that the scope takes nothing from a key's length.
            scoped = dumps([await self.engine.scope(), key])
            key = f"scoped:{hashlib.sha256(scoped.encode()).hexdigest()}"
        # So that a wrong target is refused before the run acts on its waiter.
        check = {"checkResume": self.target_for("")} if self.target_for else {}
        created = await self.request("POST", path, {**body, "idempotencyKey": key, **check})
        if is_own:
            self.engine.live[created["id"]] = None
        return created

    async def group(self, body: dict[str, Any]) -> Any:
        live, members = self.engine.live, body["waiters"]
        fails_early = body["waitFor"] not in ("any", "settled") and body.get("rest") != "keep"
        if fails_early and not live.keys() >= set(members):
            # To cancel these would fail the group, and it would cancel another run's waiter.
            for id in members:
                live.pop(id, None)
        return await super().group(body)

    async def watch(self, id: str, limit: float, **query: str) -> Watch:
        sleep = self.engine.sleeper(id)
        first = await self.read(id, **query)
        return _Sleeping(self, first, sleep, since=self.now, deadline=self.now + limit)

    async def _step(self, step: Step) -> Outcome:
        outcome = await self.engine.step(step)
        self.now = max(self.now, outcome["now"])
        return outcome


@dataclass
class _Sleeping(Watch):
    api: RunApi
    first: Waiter
    sleep: Sleep
    since: float
    deadline: float
    is_attached: bool | None = None

    async def poll(self, ask: Callable[[str], Awaitable[T]], has_news: Callable[[T], bool]) -> T:
        while not has_news(answer := await ask("0s")):
            await self._rest([self.first["id"]])
        return answer

    async def ending(self, **query: str) -> Waiter:
        # The first read has only just been made.
        if not self.first["result"]:
            await self._rest([self.first["id"]])
        return await super().ending(**query)

    async def progress(self, members: Sequence[str], left: Collection[str]) -> str:
        """A group calls only when it ends, so here the members wake the run themselves."""
        callers = await self._rest(left)
        # Calls that come after their results were read are worth no step, unless time matters.
        while (
            callers and callers.isdisjoint(left) and self.is_attached and math.isinf(self.deadline)
        ):
            callers = await self._rest(left)
        statuses = statuses_of(await self.api.read(self.first["id"], peek="true"))
        # A member's call can overtake its report to the group.
        every = zip(members, statuses, strict=True)
        return "".join("?" if it == WAITING and id in callers else it for id, it in every)

    async def _rest(self, ids: Collection[str]) -> set[str]:
        """Until one of these waiters may have news. It gives those that are known to."""
        if self.api.now >= self.deadline:
            raise still_waiting(self.first["id"])
        if self.is_attached is None and (ended := await self._attach(list(ids))):
            return ended
        now, expiry = self.api.now, expiry_of(self.first)
        pause = max(0, expiry - now) + GRACE_SECONDS if self.is_attached else self._pause(expiry)
        # Engines read a timeout of zero as none.
        return await self.sleep(max(0.05, min(pause, self.deadline - now)), ids)

    async def _attach(self, ids: list[str]) -> set[str]:
        """Gives those that have ended. A stream with events calls at once, so none slips past."""
        self.is_attached = False
        if not self.api.target_for:
            return set()
        body = {"resume": self.api.target_for(self.first["id"])}
        answers = await self.api.each("POST", "/waiters/{}/wait", ids, body)
        errors = [refusal(*it["refusal"]) for it in answers if "refusal" in it]
        for error in errors:
            if error.code not in ("too_many_targets", "not_found"):
                raise error
        self.is_attached = not errors
        return {id for id, it in zip(ids, answers, strict=True) if it.get("settledAt")}

    def _pause(self, expiry: float) -> float:
        """Between polls. A timeout is known in advance, so it need not be seen late."""
        now = self.api.now
        left = expiry - now if expiry > now else math.inf
        grown = (now - (self.since if expiry > now else max(self.since, expiry))) * _PAUSE_GROWTH
        longest = self.api.longest_pause or (expiry - self.since) * _LONGEST_SHARE_OF_TIMEOUT
        return max(_SHORTEST_PAUSE, min(grown, longest, left))
