"""The waiter methods, run to their ends with I/O that blocks."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable, Mapping
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast, overload

from ._input import Duration, Members, WaiterRef
from ._io import finish, finish_each
from ._results import Group, Result
from ._waiters import AsyncWaiters, Rest
from .models import GroupOutput, Output

A = TypeVar("A", bound=AsyncWaiters)
K = TypeVar("K")
T = TypeVar("T")
P = ParamSpec("P")


def blocking(
    method: Callable[Concatenate[A, P], Awaitable[T]],
) -> Callable[Concatenate["Waiters", P], T]:
    @wraps(method)
    def call(self: "Waiters", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(cast(A, self._calls), *args, **kwargs))

    return call


def iterating(
    method: Callable[Concatenate[A, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate["Waiters", P], Generator[T, None, None]]:
    @wraps(method)
    def call(self: "Waiters", /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        return finish_each(method(cast(A, self._calls), *args, **kwargs))

    return call


class Waiters:
    """Creates waiters and waits for them, in a program or in a workflow."""

    def __init__(self, calls: AsyncWaiters) -> None:
        self._calls = calls

    create = blocking(AsyncWaiters.create)
    cancel = blocking(AsyncWaiters.cancel)
    group = blocking(AsyncWaiters.group)
    any = blocking(AsyncWaiters.any)
    some = blocking(AsyncWaiters.some)
    as_completed = iterating(AsyncWaiters.as_completed)
    events = iterating(AsyncWaiters.events)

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
