"""What the waiter methods need: from plain HTTP in `_http`, or from an engine's steps in `_run`."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, cast

from ._input import segment
from .models import StreamPage, Waiter

T = TypeVar("T")
R = TypeVar("R")

# A read after this many is past the end of any stream.
_MOST_EVENTS = 1000


class Api(ABC):
    @abstractmethod
    async def request(self, method: str, path: str, body: object = None, /, **query: str) -> Any:
        """Every request is safe to repeat, so each is retried."""

    @abstractmethod
    async def touch(self, path: str, /, **query: str) -> None:
        """A read whose answer, or failure, does not matter."""

    @abstractmethod
    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        """The work's results, in the order of the items."""

    @abstractmethod
    async def new_key(self) -> str:
        """An idempotency key for a create that was given none."""

    @abstractmethod
    async def watch(self, id: str, limit: float, **query: str) -> "Watch":
        """Reads a waiter, to begin a wait of at most `limit` seconds."""

    async def create(self, endpoint: str, body: dict[str, object]) -> Any:
        return await self.request("POST", f"/endpoints/{segment(endpoint)}/waiters", body)

    async def read(self, id: str, **query: str) -> Waiter:
        """Without `peek`, a result counts as handed over, and may then be dropped for room."""
        return cast(Waiter, await self.request("GET", f"/waiters/{segment(id)}", **query))

    async def events(self, id: str, after: int, wait: str = "0s") -> StreamPage:
        """Peeks at one page of a stream's events."""
        path = f"/waiters/{segment(id)}/events"
        page = await self.request("GET", path, after=str(after), peek="true", wait=wait)
        return cast(StreamPage, page)

    async def hand_over(self, id: str, *, is_stream: bool = False) -> None:
        """Says that what was peeked at has been taken. If this fails, it is only kept longer."""
        if is_stream:
            await self.touch(f"/waiters/{segment(id)}/events", after=str(_MOST_EVENTS))
        else:
            await self.touch(f"/waiters/{segment(id)}")


class Watch(ABC):
    """One wait for one waiter. Its `api` outlasts an outage."""

    api: Api
    first: Waiter

    @abstractmethod
    async def poll(self, ask: Callable[[str], Awaitable[T]], has_news: Callable[[T], bool]) -> T:
        """Asks until an answer has news. `ask` is given how long its request is to be held."""

    async def ending(self, **query: str) -> Waiter:
        """The waiter, once it has a result."""
        if self.first["result"]:
            return self.first
        return await self.poll(
            lambda wait: self.api.read(self.first["id"], wait=wait, **query),
            lambda waiter: waiter["result"] is not None,
        )
