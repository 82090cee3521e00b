"""The two ways of doing I/O. All else is written once, as coroutines that await only these.

`BlockingIo` never suspends, so `finish` can run such a coroutine with no event loop.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar, cast

import httpx

T = TypeVar("T")
R = TypeVar("R")

REQUESTS_AT_ONCE = 6
# Each open wait holds a connection, so a limit would queue other calls behind long polls.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


class Io(Protocol):
    async def send(self, method: str, url: str, **options: Any) -> httpx.Response: ...

    async def pause(self, seconds: float) -> None: ...

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        """Works on a few items at a time, and gives the results in their order."""
        ...

    async def close(self) -> None: ...


class AsyncIo:
    def __init__(self, http: httpx.AsyncClient | None) -> None:
        self._is_own = http is None
        self._http = http or httpx.AsyncClient(limits=_LIMITS)

    async def send(self, method: str, url: str, **options: Any) -> httpx.Response:
        return await self._http.request(method, url, **options)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        slots = asyncio.Semaphore(REQUESTS_AT_ONCE)

        async def in_turn(item: T) -> R:
            async with slots:
                return await work(item)

        tasks = [asyncio.create_task(in_turn(item)) for item in items]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def close(self) -> None:
        if self._is_own:
            await self._http.aclose()


class BlockingIo:
    def __init__(self, http: httpx.Client | None) -> None:
        self._is_own = http is None
        self._http = http or httpx.Client(limits=_LIMITS)

    async def send(self, method: str, url: str, **options: Any) -> httpx.Response:
        return self._http.request(method, url, **options)

    async def pause(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        if len(items) == 1:
            return [await work(items[0])]
        threads = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        try:
            return list(threads.map(lambda item: finish(work(item)), items))
        finally:
            # Ctrl-C must not wait for the others' retries.
            threads.shutdown(wait=False, cancel_futures=True)

    async def close(self) -> None:
        if self._is_own:
            self._http.close()


def finish(work: Awaitable[T]) -> T:
    """The result of a coroutine that never suspends."""
    try:
        cast(Coroutine[None, None, T], work).send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise RuntimeError("A blocking call awaited something that needs an event loop")


def finish_each(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """The items of an async generator that never suspends."""
    try:
        while True:
            yield finish(anext(items))
    except StopAsyncIteration:
        return
    finally:
        finish(items.aclose())
