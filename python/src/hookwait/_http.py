"""The API over HTTP, where a wait is a series of requests that hookwait holds open."""

import math
import random
import time
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import httpx

from ._api import Api, Watch
from ._errors import (
    ApiConnectionError,
    ApiError,
    HookwaitError,
    is_transient,
    refusal,
    still_waiting,
)
from ._input import KeyScope
from ._io import Io
from ._json import dumps, loads
from ._results import WAITING, expiry_of, statuses_of
from ._settings import Settings
from .models import Waiter

T = TypeVar("T")

# About eight seconds in all: enough for a deploy or an object's restart.
RETRY_DELAYS = (0.2, 0.5, 1, 2, 4)
# A silent connection is given up after this. Longer than a long poll.
_TIMEOUT = httpx.Timeout(40, connect=10)
_HOLD = 25.0
# The pause after a poll that ends early, as one does when too many are held. It then doubles.
_GAP = 0.25
_LONGEST_GAP = 8.0
# How long past the waiter's expiry a wait keeps trying a deployment that is down.
_OUTAGE_GRACE = 300


@dataclass(frozen=True)
class HttpApi(Api):
    settings: Settings
    io: Io
    patient_until: float = 0
    """Until this time, by the wall clock, retries go on past the usual ones."""

    async def request(self, method: str, path: str, body: object = None, /, **query: str) -> Any:
        content = None if body is None else dumps(body)
        delays = iter(RETRY_DELAYS)
        while True:
            try:
                return await self.attempt(method, path, content, query)
            except HookwaitError as error:
                delay = next(delays, None)
                if not is_transient(error) or (delay is None and time.time() > self.patient_until):
                    raise
            await self.io.pause(jittered(delay or RETRY_DELAYS[-1]))

    async def touch(self, path: str, /, **query: str) -> None:
        with suppress(HookwaitError):
            await self.attempt("GET", path, None, query)

    async def read_each(self, ids: Sequence[str]) -> list[Waiter]:
        return await self.io.map(self.read, ids)

    async def create(self, path: str, body: dict[str, object], scope: KeyScope) -> Any:
        return await self.request("POST", path, {"idempotencyKey": str(uuid.uuid4()), **body})

    async def watch(self, id: str, limit: float, **query: str) -> "LongPoll":
        deadline, ends_at = time.monotonic() + limit, time.time() + limit
        # This read has only the usual retries, so that a wrong URL is an error and not a wait.
        first = await self.read(id, **query)
        give_up_at = min(max(expiry_of(first), time.time()) + _OUTAGE_GRACE, ends_at)
        return LongPoll(replace(self, patient_until=give_up_at), first, deadline)

    async def attempt(
        self, method: str, path: str, content: str | None, query: Mapping[str, str]
    ) -> Any:
        base = self.settings.api_url
        try:
            response = await self.io.send(
                method,
                base + path,
                params=query,
                content=content,
                headers={**self.settings.authorization, "content-type": "application/json"},
                timeout=_TIMEOUT,
                # A redirect would turn a POST into a GET.
                follow_redirects=False,
            )
        except httpx.RequestError as cause:
            raise ApiConnectionError(f"Could not reach hookwait at {base}: {cause!r}") from cause
        status = response.status_code
        with suppress(ValueError):
            answer = loads(response.content)
            match answer:
                case dict() if response.is_success:
                    return answer
                case {"error": str(message), "code": str(code)}:
                    raise refusal(message, status, code, answer.get("reason"))
        raise ApiError(f"{base} answered {status}, but not as hookwait does", status)


@dataclass
class LongPoll(Watch):
    api: HttpApi
    first: Waiter
    deadline: float
    """By the monotonic clock."""

    async def poll(self, ask: Callable[[str], Awaitable[T]], has_news: Callable[[T], bool]) -> T:
        gap = _GAP
        while True:
            asked_at = time.monotonic()
            held = max(0, min(_HOLD, self.deadline - asked_at))
            answer = await ask(f"{math.ceil(held * 1000)}ms")
            if has_news(answer):
                return answer
            now = time.monotonic()
            if now >= self.deadline:
                raise still_waiting(self.first["id"])
            if now - asked_at > held / 2:
                gap = _GAP
            else:
                await self.api.io.pause(min(jittered(gap), self.deadline - now))
                gap = min(2 * gap, _LONGEST_GAP)

    async def progress(self, members: Sequence[str], left: Collection[str]) -> str:
        ended = str(len(members) - len(left))
        group = await self.poll(
            lambda wait: self.api.read(self.first["id"], wait=wait, ended=ended, peek="true"),
            lambda group: statuses_of(group).count(WAITING) < len(left),
        )
        return statuses_of(group)


def jittered(seconds: float) -> float:
    return seconds * random.uniform(0.75, 1.25)
