"""Waiting: requests that hookwait holds open until there is an answer."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self, TypeVar

from ._api import Api, jittered
from ._errors import StillWaitingError
from ._input import Duration, seconds
from .models import Waiter

T = TypeVar("T")

HOLD = 25.0
# The pause after a poll that ends early, as one does when too many are held. It then doubles.
_GAP = 0.25
_LONGEST_GAP = 8.0
# How long past the waiter's expiry a wait keeps trying a deployment that is down.
_OUTAGE_GRACE = 300


def deadline(for_: Duration | None) -> float:
    """When a wait gives up, by the monotonic clock."""
    return math.inf if for_ is None else time.monotonic() + seconds("for_", for_)


@dataclass(frozen=True)
class Watch:
    """One wait for one waiter, whose `api` outlasts an outage."""

    api: Api
    first: Waiter
    deadline: float

    @classmethod
    async def begin(cls, api: Api, id: str, deadline: float, **query: str) -> Self:
        # This read has only the usual retries, so that a wrong URL is an error and not a wait.
        first = await api.read(id, **query)
        expires_at = datetime.fromisoformat(first["expiresAt"]).timestamp()
        now = time.time()
        give_up_at = min(max(expires_at, now) + _OUTAGE_GRACE, now + deadline - time.monotonic())
        return cls(replace(api, patient_until=give_up_at), first, deadline)

    async def ending(self, **query: str) -> Waiter:
        """The waiter, once it has a result."""
        if self.first["result"]:
            return self.first
        return await self.poll(
            lambda wait: self.api.read(self.first["id"], wait=wait, **query),
            lambda waiter: waiter["result"] is not None,
        )

    async def poll(
        self, ask: Callable[[str], Awaitable[T]], has_news: Callable[[T], bool], hold: float = HOLD
    ) -> T:
        """Asks until an answer has news. `ask` is given how long its request is to be held."""
        gap = _GAP
        while True:
            asked_at = time.monotonic()
            held = max(0, min(hold, self.deadline - asked_at))
            answer = await ask(f"{math.ceil(held * 1000)}ms")
            if has_news(answer):
                return answer
            now = time.monotonic()
            if now >= self.deadline:
                raise StillWaitingError(f"{self.first['id']} is still waiting")
            if now - asked_at > held / 2:
                gap = _GAP
            else:
                await self.api.io.pause(min(jittered(gap), self.deadline - now))
                gap = min(2 * gap, _LONGEST_GAP)
