"""Waiters in a DBOS workflow. Install `hookwait[dbos]`."""

import logging
import sys
import uuid
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import TypeVar
from urllib.parse import parse_qs, urlencode, urlsplit

from dbos import DBOS, StepOptions
from dbos import error as dbos_error

from ._blocking_waiters import Waiters
from ._callbacks import VerifiedCallback
from ._client import Client
from ._errors import HookwaitError, invalid
from ._input import Duration
from ._io import finish
from ._run import RunApi, Sleep
from ._step import Outcome, Step, perform
from ._waiters import AsyncWaiters
from .models import Target

__all__ = ["async_webhooks_for", "wake", "webhooks_for"]

T = TypeVar("T")
R = TypeVar("R")

_REQUEST: StepOptions = {
    "name": "hookwait.request",
    "retries_allowed": True,
    "max_attempts": sys.maxsize,
    "max_interval_seconds": 60,
    "should_retry": lambda error: isinstance(error, HookwaitError),
}
_default_client = cache(Client)


def webhooks_for(
    *, relay: str | None = None, poll: bool | Duration = False, client: Client | None = None
) -> Waiters:
    """Gives a `def` workflow its waiters. `relay` is one whose listener has the handler `wake`."""
    return Waiters(AsyncWaiters(_run_api(_Dbos(client), relay, poll)))


def async_webhooks_for(
    *, relay: str | None = None, poll: bool | Duration = False, client: Client | None = None
) -> AsyncWaiters:
    """The same for an `async def` workflow. Its requests block, in DBOS's threads."""
    return AsyncWaiters(_run_api(_AsyncDbos(client), relay, poll))


def wake(callback: VerifiedCallback) -> None:
    """A handler for `Client.listen`, which wakes the workflow that a callback is for."""
    ids = parse_qs(urlsplit(callback.path).query).get("workflow")
    if not ids:
        raise ValueError("This callback is not for a DBOS workflow. Give it a relay of its own")
    try:
        topic = _topic(callback.waiters[0]["waiterId"])
        DBOS.send(ids[0], callback.type, topic, idempotency_key=callback.id)
    except dbos_error.DBOSNonExistentWorkflowError:
        logging.getLogger("hookwait").warning("There is no workflow %r to wake", ids[0])


def _run_api(engine: "_Dbos", relay: str | None, poll: bool | Duration) -> RunApi:
    if not relay and poll is False:
        raise invalid("webhooks_for needs `relay`, one that your app listens to, or `poll=True`")
    if DBOS.workflow_id is None or DBOS.step_id is not None:
        raise invalid("Call webhooks_for in a DBOS workflow, and not in one of its steps")
    path = f"/dbos?{urlencode({'workflow': DBOS.workflow_id})}"
    target: Target | None = {"relay": relay, "path": path, "omitEvent": True} if relay else None
    return RunApi(engine, target, poll)


def _topic(id: str) -> str:
    return f"hookwait.{id}"


class _Dbos:
    def __init__(self, client: Client | None) -> None:
        self._api = (client or _default_client())._api

    async def step(self, step: Step) -> Outcome:
        return await self._record(_REQUEST, lambda: finish(perform(self._api, step)))

    async def new_key(self) -> str:
        return await self._record({"name": "hookwait.key"}, lambda: str(uuid.uuid4()))

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        # DBOS knows a step by its turn, so branches that take several must not overlap.
        return [await work(item) for item in items]

    def sleeper(self, id: str) -> Sleep:
        return lambda seconds: self._receive(_topic(id), seconds)

    async def _record(self, options: StepOptions, work: Callable[[], T]) -> T:
        return DBOS.run_step(options, work)

    async def _receive(self, topic: str, seconds: float) -> None:
        DBOS.recv(topic, seconds)


class _AsyncDbos(_Dbos):
    async def _record(self, options: StepOptions, work: Callable[[], T]) -> T:
        return await DBOS.run_step_async(options, work)

    async def _receive(self, topic: str, seconds: float) -> None:
        await DBOS.recv_async(topic, seconds)
