"""What the waiter methods need: from plain HTTP in `_http`, or from an engine's steps in `_run`."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, TypeVar, cast

from ._input import KeyScope, segment
from .models import StreamPage, Waiter

T = TypeVar("T")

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
    async def read_each(self, ids: Sequence[str]) -> list[Waiter]:
        """At least `settledAt` and `result` of each waiter, in the order of the ids."""

    @abstractmethod
    async def create(self, path: str, body: dict[str, object], scope: KeyScope) -> Any:
        """Creates a waiter. A key is what makes a retry safe, so a body with none is given one."""

    @abstractmethod
    async def watch(self, id: str, limit: float, **query: str) -> "Watch":
        """Reads a waiter, to begin a wait of at most `limit` seconds."""

    async def group(self, body: dict[str, Any]) -> Any:
        return await self.request("POST", "/groups", body)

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

    @abstractmethod
    async def progress(self, members: Sequence[str], left: Collection[str]) -> str:
        """A group's `statuses_of`, once some of the members that are `left` may have ended."""

    async def ending(self, **query: str) -> Waiter:
        """The waiter, once it has a result."""
        if self.first["result"]:
            return self.first
        return await self.poll(
            lambda wait: self.api.read(self.first["id"], wait=wait, **query),
            lambda waiter: waiter["result"] is not None,
        )
