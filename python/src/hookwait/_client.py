"""The blocking client: `AsyncClient`'s calls, run to their ends with blocking I/O."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable, Mapping
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar, overload

import httpx

from ._api import Api
from ._async_client import AsyncClient, Rest
from ._input import Duration, Members, WaiterRef
from ._io import BlockingIo, finish, finish_each
from ._listener import Handler, Listener
from ._results import Group, Result
from ._settings import Settings
from .models import GroupOutput, Output

K = TypeVar("K")
T = TypeVar("T")
P = ParamSpec("P")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Awaitable[T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(method)
    def call(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self._calls, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate["Client", P], Generator[T, None, None]]:
    @wraps(method)
    def call(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        return finish_each(method(self._calls, *args, **kwargs))

    return call


class Client:
    """A blocking client of one deployment. Threads can share it.

    The defaults are HOOKWAIT_URL, HOOKWAIT_API_KEY and HOOKWAIT_CALLBACK_SECRET in the environment.
    An `http` client that you pass is yours to close.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        callback_secret: str | None = None,
        http: httpx.Client | None = None,
    ) -> None:
        settings = Settings(url, api_key, callback_secret)
        self._calls = AsyncClient._over(Api(settings, BlockingIo(http)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _blocking(AsyncClient.close)
    create = _blocking(AsyncClient.create)
    cancel = _blocking(AsyncClient.cancel)
    group = _blocking(AsyncClient.group)
    any = _blocking(AsyncClient.any)
    some = _blocking(AsyncClient.some)
    as_completed = _iterating(AsyncClient.as_completed)
    events = _iterating(AsyncClient.events)
    verify_callback = _blocking(AsyncClient.verify_callback)
    verify_alert = _blocking(AsyncClient.verify_alert)

    def listen(self, relay: str, handler: Handler) -> Listener:
        """Hands a relay's callbacks to `handler`, each in a thread, inside a `with`.

        If the handler raises, or takes over ten seconds, its callback comes again.
        """
        return Listener(self._calls._api, relay, handler)

    # A wrapper would lose the overloads of these three.

    @overload
    def wait(self, waiter: Group, *, for_: Duration | None = None) -> GroupOutput: ...  # type: ignore[overload-overlap]
    @overload
    def wait(self, waiter: WaiterRef, *, for_: Duration | None = None) -> Output: ...
    def wait(self, waiter: WaiterRef, *, for_: Duration | None = None) -> object:
        """Gives the waiter's output, or raises its timeout or cancellation.

        Once `for_` has passed this raises `StillWaitingError`, and the waiter stays live.
        """
        return finish(self._calls.wait(waiter, for_=for_))

    @overload
    def all(  # type: ignore[overload-overlap]
        self,
        waiters: Mapping[K, WaiterRef],
        *,
        for_: Duration | None = ...,
        rest: Rest | None = ...,
    ) -> dict[K, Output]: ...
    @overload
    def all(
        self, waiters: Iterable[WaiterRef], *, for_: Duration | None = ..., rest: Rest | None = ...
    ) -> list[Output]: ...
    def all(
        self, waiters: Members, *, for_: Duration | None = None, rest: Rest | None = None
    ) -> object:
        """Every member's output, shaped as `waiters` is. Raises once one of them fails."""
        return finish(self._calls.all(waiters, for_=for_, rest=rest))

    @overload
    def all_settled(  # type: ignore[overload-overlap]
        self, waiters: Mapping[K, WaiterRef], *, for_: Duration | None = ...
    ) -> dict[K, Result]: ...
    @overload
    def all_settled(
        self, waiters: Iterable[WaiterRef], *, for_: Duration | None = ...
    ) -> list[Result]: ...
    def all_settled(self, waiters: Members, *, for_: Duration | None = None) -> object:
        """Every member's result, however it ended, shaped as `waiters` is."""
        return finish(self._calls.all_settled(waiters, for_=for_))
