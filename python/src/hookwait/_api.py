"""Requests to a deployment. Each is safe to repeat, so each is retried."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import httpx

from ._errors import ApiConnectionError, ApiError, HookwaitError, is_transient, refusal
from ._input import segment
from ._io import Io
from ._json import dumps, loads
from ._settings import Settings
from .models import StreamPage, Waiter

# About eight seconds in all: enough for a deploy or an object's restart.
RETRY_DELAYS = (0.2, 0.5, 1, 2, 4)
# A silent connection is given up after this. Longer than a long poll.
_TIMEOUT = httpx.Timeout(40, connect=10)
# A read after this many is past the end of any stream.
_MOST_EVENTS = 1000


@dataclass(frozen=True)
class Api:
    settings: Settings
    io: Io
    patient_until: float = 0
    """Until this time, by the wall clock, retries go on past the usual ones."""

    async def request(
        self, method: str, path: str, body: object = None, /, **query: str | int
    ) -> Any:
        content = None if body is None else dumps(body)
        delays = iter(RETRY_DELAYS)
        while True:
            try:
                return await self._attempt(method, path, content, query)
            except HookwaitError as error:
                delay = next(delays, None)
                if not is_transient(error) or (delay is None and time.time() > self.patient_until):
                    raise
            await self.io.pause(jittered(delay or RETRY_DELAYS[-1]))

    async def read(self, id: str, **query: str) -> Waiter:
        """Without `peek`, a result counts as handed over, and may then be dropped for room."""
        return cast(Waiter, await self.request("GET", f"/waiters/{segment(id)}", **query))

    async def events(self, id: str, after: int, wait: str = "0s") -> StreamPage:
        """Peeks at one page of a stream's events."""
        path = f"/waiters/{segment(id)}/events"
        return cast(
            StreamPage, await self.request("GET", path, after=after, peek="true", wait=wait)
        )

    async def hand_over(self, id: str, *, is_stream: bool = False) -> None:
        """Says that what was peeked at has been taken. If this fails, it is only kept longer."""
        path = f"/waiters/{segment(id)}{'/events' if is_stream else ''}"
        with suppress(HookwaitError):
            await self._attempt("GET", path, None, {"after": _MOST_EVENTS} if is_stream else {})

    async def _attempt(
        self, method: str, path: str, content: str | None, query: Mapping[str, str | int]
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


def jittered(seconds: float) -> float:
    return seconds * random.uniform(0.75, 1.25)
