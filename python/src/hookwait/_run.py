"""The deterministic half of every adapter: the API as a run sees it, through its engine's steps.

It reads no clock and does no I/O, so an engine can replay it. A callback only wakes the run, which
then reads from hookwait, so one that is repeated, late or forged cannot change a result.
"""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from ._api import Api, Watch
from ._errors import ApiError, invalid, refusal, still_waiting
from ._input import Duration, given, seconds, segment
from ._json import dumps, loads
from ._results import expiry_of
from ._step import Outcome, Step
from .models import Target, Waiter

T = TypeVar("T")
R = TypeVar("R")

Sleep: TypeAlias = Callable[[float], Awaitable[object]]

# The alarm that sends a timeout's callback can be a minute late.
GRACE_SECONDS = 120
_SHORTEST_PAUSE = 1.0
# A polled result is late by at most this share of the time that the run had waited for it.
_PAUSE_GROWTH = 0.1
_LONGEST_SHARE_OF_TIMEOUT = 0.01


class Engine(Protocol):
    """All that an adapter supplies."""

    async def step(self, step: Step) -> Outcome:
        """Runs `perform` until it succeeds, and records the outcome."""
        ...

    async def new_key(self) -> str:
        """A random text that is the same on replay."""
        ...

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]: ...

    def sleeper(self, id: str) -> Sleep:
        """A durable sleep, which any callback for that waiter from now on cuts short."""
        ...


class RunApi(Api):
    def __init__(self, engine: Engine, target: Target | None, poll: bool | Duration) -> None:
        self.engine = engine
        self.target = target if poll is False else None
        """Where the run is woken. Without one, it polls."""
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

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        return await self.engine.map(work, items)

    async def new_key(self) -> str:
        return await self.engine.new_key()

    async def create(self, endpoint: str, body: dict[str, object]) -> Any:
        # So that a wrong target is refused before the run acts on its waiter.
        return await super().create(endpoint, body | given(checkResume=self.target))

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
            await self._rest()
        return answer

    async def ending(self, **query: str) -> Waiter:
        # The first read has only just been made.
        if not self.first["result"]:
            await self._rest()
        return await super().ending(**query)

    async def _rest(self) -> None:
        if self.api.now >= self.deadline:
            raise still_waiting(self.first["id"])
        if self.is_attached is None:
            self.is_attached = await self._attach()
        now, expiry = self.api.now, expiry_of(self.first)
        pause = max(0, expiry - now) + GRACE_SECONDS if self.is_attached else self._pause(expiry)
        # Engines read a timeout of zero as none.
        await self.sleep(max(0.05, min(pause, self.deadline - now)))

    async def _attach(self) -> bool:
        """A target is called at once if there is news already, so nothing can slip past."""
        if not self.api.target:
            return False
        try:
            path = f"/waiters/{segment(self.first['id'])}/wait"
            await self.api.request("POST", path, {"resume": self.api.target})
        except ApiError as error:
            if error.code != "too_many_targets":
                raise
            return False
        return True

    def _pause(self, expiry: float) -> float:
        """Between polls. A timeout is known in advance, so it need not be seen late."""
        now = self.api.now
        left = expiry - now if expiry > now else math.inf
        grown = (now - (self.since if expiry > now else max(self.since, expiry))) * _PAUSE_GROWTH
        longest = self.api.longest_pause or (expiry - self.since) * _LONGEST_SHARE_OF_TIMEOUT
        return max(_SHORTEST_PAUSE, min(grown, longest, left))
